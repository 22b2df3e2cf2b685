// Zooming, folding and choosing nodes in the pictures, which were laid out when the report was written.

const viewer = byId("viewer");
const pictures = new Map([...viewer.children].map((picture) => [Number(picture.dataset.start), picture]));
const cards = [...viewer.querySelectorAll("[data-node]")];
const parts = [...viewer.querySelectorAll("[data-edge]"), ...cards];
const nodeOf = (part) => Number(part.dataset.node ?? part.dataset.edge);
const folded = new Set();
const SMALLEST_FIT = 0.72, VIEWER_HEIGHTS = [460, 760];
const RIVALS_REMARK = "The tree tests the column in bold. Its own rules may pass over a higher one.";
let shown = 0, zoom = 1;

// The node and its ancestors, from the root down.
function lineage(node) {
  const nodes = [];
  for (; node >= 0; node = data.nodes[node].parent) nodes.unshift(node);
  return nodes;
}

function setZoom(wanted) {
  const svg = pictures.get(shown).firstElementChild;
  const across = (viewer.scrollLeft + viewer.clientWidth / 2) / viewer.scrollWidth;
  const down = (viewer.scrollTop + viewer.clientHeight / 2) / viewer.scrollHeight;
  zoom = Math.min(Math.max(wanted, 0.05), 4);
  svg.style.width = `${svg.viewBox.baseVal.width * zoom}px`;
  svg.style.height = `${svg.viewBox.baseVal.height * zoom}px`;
  viewer.scrollTo(across * viewer.scrollWidth - viewer.clientWidth / 2, down * viewer.scrollHeight - viewer.clientHeight / 2);
}

function fit(smallest = 0) {
  const { width, height } = pictures.get(shown).firstElementChild.viewBox.baseVal;
  setZoom(Math.max(Math.min((viewer.offsetWidth - 2) / width, (viewer.offsetHeight - 2) / height, 1.35), smallest));
  viewer.scrollTop = 0;
}

function showPicture(start) {
  shown = start;
  for (const [other, picture] of pictures) picture.hidden = other !== start;
  const trail = lineage(start).filter((node) => start && pictures.has(node));
  byId("trail").replaceChildren(
    ...trail.flatMap((node) => {
      const words = node ? data.nodes[node].condition : "whole tree";
      return node === start ? [words] : [element("button", { className: "link", onclick: () => showPicture(node) }, words), " › "];
    }),
  );
  fit(SMALLEST_FIT);
}

function refold() {
  for (const part of parts) {
    const above = lineage(nodeOf(part)).slice(0, -1);
    const start = Number(part.closest("[data-start]").dataset.start);
    part.classList.toggle("folded-away", above.some((node) => node >= start && folded.has(node)));
    const sign = part.querySelector(".toggle.folds text");
    if (sign) sign.textContent = folded.has(nodeOf(part)) ? "+" : "−";
  }
}

function toggle(card) {
  const node = nodeOf(card);
  if (card.querySelector(".toggle.opens")) return showPicture(node);
  if (card.querySelector(".toggle") && !folded.delete(node)) folded.add(node);
  refold();
}

function addToggle(card) {
  const node = nodeOf(card), picture = card.closest("[data-start]");
  const body = [...card.querySelectorAll("rect[stroke]")].pop();
  const isOpen = [...picture.querySelectorAll("[data-node]")].some((other) => data.nodes[nodeOf(other)].parent === node);
  body.classList.add("body");
  if (!isOpen && (data.nodes[node].leaves === 1 || !pictures.has(node))) return;
  const [group, circle, sign] = ["g", "circle", "text"].map((tag) => document.createElementNS(card.namespaceURI, tag));
  const [x, y, width, height] = ["x", "y", "width", "height"].map((name) => Number(body.getAttribute(name)));
  group.setAttribute("class", `toggle ${isOpen ? "folds" : "opens"}`);
  group.setAttribute("transform", `translate(${x + width / 2} ${y + height + 3})`);
  circle.setAttribute("r", 7.5);
  sign.setAttribute("y", 5);
  sign.textContent = isOpen ? "−" : "+";
  group.append(circle, sign);
  group.addEventListener("click", () => toggle(card));
  card.append(group);
}

function distribution({ classes, histogram }) {
  if (classes.length) return [element("h3", {}, "Classes, in the training rows"), barTable(classes)];
  if (!histogram) return [];
  const most = Math.max(...histogram, 1);
  const bars = histogram.map((count, at) => {
    const bar = element("i", { title: `${data.bins[at]} to ${data.bins[at + 1]}: ${amount(count)}` });
    bar.style.height = count ? `${Math.max((100 * count) / most, 1)}%` : 0;
    return bar;
  });
  const ends = [data.bins[0], data.bins.at(-1)].map((end) => element("span", {}, end));
  return [
    element("h3", {}, `The target, in ${data.table}`),
    element("div", { className: "histogram" }, ...bars),
    element("div", { className: "ends faint" }, ...ends),
  ];
}

function rivalSplits({ rivals, leaves }) {
  if (leaves === 1 || !data.measure) return [];
  const heading = element("h3", {}, `Rival splits, by ${data.measure} in ${data.table}`);
  if (!rivals) return [heading, faint("They were not searched at this node. split_table gives them for any node.")];
  const rows = rivals.map(({ column, test, gain, share, own }) =>
    element(
      "tr",
      { className: own ? "own" : "" },
      element("th", {}, column),
      element("td", { className: "test" }, test),
      barCell(share),
      element("td", {}, gain),
    ),
  );
  return [heading, element("table", { className: "bars" }, ...rows), faint(RIVALS_REMARK)];
}

function choose(node) {
  const details = data.nodes[node];
  for (const card of cards) card.classList.toggle("chosen", nodeOf(card) === node);
  const conditions = lineage(node).slice(1).map((step) => data.nodes[step].condition);
  const surrogates = details.surrogates.length ? [faint(`Surrogates for the first branch, best first: ${details.surrogates.join("; ")}.`)] : [];
  byId("node").replaceChildren(
    element("h2", {}, `Node ${node} · ${details.summary}`),
    faint(conditions.join("  ›  ") || "The root, which every row reaches."),
    element(
      "div",
      { className: "row" },
      element("div", {}, ...distribution(details)),
      element("div", { className: "rivals" }, ...rivalSplits(details)),
    ),
    ...surrogates,
  );
}

function reveal(node) {
  const above = lineage(node).slice(0, -1);
  for (const step of above) folded.delete(step);
  refold();
  showPicture(above.findLast((step) => pictures.has(step)) ?? 0);
  choose(node);
  pictures.get(shown).querySelector(".chosen").scrollIntoView({ block: "nearest", inline: "center" });
}

function light(nodes) {
  for (const part of parts) part.classList.toggle("lit", nodes.has(nodeOf(part)));
}

for (const card of cards) {
  addToggle(card);
  card.tabIndex = 0;
  card.addEventListener("click", () => choose(nodeOf(card)));
  card.addEventListener("keydown", (event) => {
    if (event.key === "Enter") choose(nodeOf(card));
    if (event.key === "+" || event.key === "-") toggle(card);
  });
}
byId("zoom-in").onclick = () => setZoom(zoom * 1.25);
byId("zoom-out").onclick = () => setZoom(zoom / 1.25);
byId("zoom-fit").onclick = () => fit();
viewer.addEventListener("wheel", (event) => {
  if (!event.ctrlKey) return;
  event.preventDefault();
  setZoom(zoom * Math.exp(-event.deltaY / 400));
});
viewer.addEventListener("pointermove", (event) => {
  if (event.buttons === 1 && event.pointerType === "mouse") viewer.scrollBy(-event.movementX, -event.movementY);
});
const whole = pictures.get(0).firstElementChild.viewBox.baseVal;
const wanted = whole.height * Math.min(Math.max(viewer.offsetWidth / whole.width, SMALLEST_FIT), 1.1) + 4;
viewer.style.height = `${Math.min(Math.max(wanted, VIEWER_HEIGHTS[0]), VIEWER_HEIGHTS[1])}px`;
showPicture(0);
choose(0);
