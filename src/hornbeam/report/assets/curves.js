// The threshold slider, over counts that were taken at each of its steps.

function moveMarker(figure, across, up) {
  const [left, right, bottom, top] = figure.querySelector("svg").dataset.frame.split(" ").map(Number);
  const marker = figure.querySelector(".marker");
  marker.style.visibility = Number.isNaN(up) ? "hidden" : "";
  marker.setAttribute("cx", left + (right - left) * across);
  marker.setAttribute("cy", bottom + (top - bottom) * (up || 0));
}

function showThreshold() {
  const chosen = byId("curve-class").selectedIndex, step = byId("threshold").valueAsNumber;
  const counts = data.curves[chosen];
  const tp = counts.tp[step], fp = counts.fp[step], fn = counts.tp[0] - tp, tn = counts.fp[0] - fp;
  const precision = tp / (tp + fp), recall = tp / (tp + fn);
  const figures = [...document.querySelectorAll("[data-curve]")];
  for (const figure of figures) figure.hidden = Number(figure.dataset.curve) !== chosen;
  const [roc, precisionRecall] = figures.filter((figure) => !figure.hidden);
  moveMarker(roc, fp / (fp + tn), recall);
  moveMarker(precisionRecall, recall, precision);
  const score = (value) => (Number.isNaN(value) ? "n/a" : value.toFixed(4));
  const outcomes = {
    precision: score(precision),
    recall: score(recall),
    F1: score((2 * tp) / (2 * tp + fp + fn)),
    "true positives": amount(tp),
    "false positives": amount(fp),
    "false negatives": amount(fn),
    "true negatives": amount(tn),
  };
  byId("threshold-value").textContent = (step / 100).toFixed(2);
  byId("outcomes").replaceChildren(
    ...Object.entries(outcomes).map(([name, value]) => element("tr", {}, element("th", {}, name), element("td", {}, value))),
  );
}

if (data.curves.length) {
  byId("threshold-panel").addEventListener("input", showThreshold);
  showThreshold();
}
