// What the other scripts share. Text reaches the page only as text nodes, never as markup.

const byId = (id) => document.getElementById(id);

// Names such as data-node and aria-expanded are set as attributes, and the others as properties.
function element(tag, properties, ...children) {
  const made = document.createElement(tag);
  for (const [name, value] of Object.entries(properties)) {
    if (name.includes("-")) made.setAttribute(name, value);
    else made[name] = value;
  }
  made.append(...children);
  return made;
}

const span = (className, ...children) => element("span", { className }, ...children);
const note = (...children) => element("p", { className: "note" }, ...children);
const link = (onclick, ...children) => element("button", { className: "link", onclick }, ...children);

function trackCell(share, colour = "") {
  const bar = element("i", {});
  Object.assign(bar.style, { width: `${100 * share}%`, background: colour });
  return element("td", { className: "track" }, bar);
}

function barTable(bars) {
  const rows = bars.map(([name, words, share, colour]) =>
    element("tr", {}, element("th", {}, name), trackCell(share, colour), element("td", {}, words)),
  );
  return element("table", { className: "bars" }, ...rows);
}

const amount = (number, digits = 7) => number.toLocaleString("en", { maximumSignificantDigits: digits });
const count = (rows) => rows.toLocaleString("en", { maximumFractionDigits: 2 });

// Only all is 100%, and only none is 0%.
function percentage(share) {
  const text = (100 * share).toFixed(1);
  if (text === "100.0" && share < 1 - 1e-12) return ">99.9%";
  return text === "0.0" && share > 0 ? "<0.1%" : `${Number(text)}%`;
}

// Runs a change that may move what is above an element, and keeps that element where it is on the screen.
function keepingInPlace(find, change) {
  const before = find()?.getBoundingClientRect().top;
  change();
  const after = find()?.getBoundingClientRect().top;
  if (before !== undefined && after !== undefined) window.scrollBy(0, after - before);
}
