// What the other scripts share. Text reaches the page only as text nodes, never as markup.

const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

function barCell(share, colour = "") {
  const bar = element("i");
  Object.assign(bar.style, { width: `${100 * share}%`, background: colour });
  return element("td", { className: "bar" }, bar);
}

function barTable(bars) {
  const rows = bars.map(([name, words, share, colour]) =>
    element("tr", {}, element("th", {}, name), barCell(share, colour), element("td", {}, words)),
  );
  return element("table", { className: "bars" }, ...rows);
}

const faint = (text) => element("p", { className: "faint" }, text);
const amount = (number) => number.toLocaleString("en", { maximumSignificantDigits: 7 });

// Only all is 100%, and only none is 0%.
function percentage(share) {
  const text = (100 * share).toFixed(1);
  if (text === "100.0" && share < 1 - 1e-12) return ">99.9%";
  return text === "0.0" && share > 0 ? "<0.1%" : `${Number(text)}%`;
}
