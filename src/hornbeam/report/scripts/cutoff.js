// The slider of the cut-off, with a step for each probability of the scored rows.

function moveMarker(chart, across, up) {
  const [left, right, bottom, top] = chart.dataset.frame.split(" ").map(Number);
  const marker = chart.querySelector(".marker");
  marker.style.visibility = Number.isNaN(up) ? "hidden" : "";
  marker.setAttribute("cx", left + (right - left) * across);
  marker.setAttribute("cy", bottom + (top - bottom) * Math.min((up || 0) / chart.dataset.highest, 1));
}

function cutoffOption({ cutoffs, positive }, step) {
  if (cutoffs[step] === null) return [];
  const quoted = (label) => (/^[\p{L}\p{N}_.]+$/u.test(label) ? label : `'${label.replaceAll("'", "'\\''")}'`);
  const option = `${positive === null ? "" : `--positive ${quoted(positive)} `}--cutoff ${cutoffs[step]}`;
  return [tr("To apply it:"), " ", element("code", {}, option)];
}

function cutoffNote({ own, isExact, isThinned }, step) {
  const sentences = [];
  if (step !== own) sentences.push(tr("Moving the slider does not change the model."));
  else
    sentences.push(
      isExact
        ? tr("The model's own answers flag these rows.")
        : tr("This step is the nearest to the model's own answers."),
    );
  if (isThinned) sentences.push(tr("The probabilities are too many to give each a step."));
  return sentences.join(" ");
}

function showCutoff(steps, step, name, charts) {
  const tp = steps.tp[step],
    fp = steps.fp[step],
    events = steps.tp.at(-1),
    others = steps.fp.at(-1);
  const flagged = (tp + fp) / (events + others),
    precision = tp / (tp + fp),
    recall = tp / events,
    lift = recall / flagged;
  const places = [
    [flagged, recall],
    [flagged, lift],
    [fp / others, recall],
    [recall, precision],
  ];
  charts.forEach((chart, at) => moveMarker(chart, ...places[at]));
  const outcomes = [
    [tr("Share of rows flagged"), percentage(flagged)],
    [tr("Recall"), percentage(recall)],
    [tr("Precision"), tp + fp ? percentage(precision) : "–"],
    [tr("Lift"), tp + fp ? lift.toFixed(2) : "–"],
    ["F1", ((2 * tp) / (tp + fp + events)).toFixed(4)],
    [tr("True positives"), count(tp)],
    [tr("False positives"), count(fp)],
    [tr("False negatives"), count(events - tp)],
    [tr("True negatives"), count(others - fp)],
  ];
  const cutoff = steps.cutoffs[step];
  const words =
    cutoff === null
      ? tr("No row is flagged.")
      : tr("Flag a row if its probability of class {name} is at least {cutoff}.", { name, cutoff });
  byId("threshold-words").textContent = words;
  byId("threshold").setAttribute("aria-valuetext", words);
  byId("outcomes").replaceChildren(
    ...outcomes.map(([label, value]) => element("tr", {}, element("th", {}, label), element("td", {}, value))),
  );
  byId("cutoff-option").replaceChildren(...cutoffOption(steps, step));
  byId("cutoff-note").textContent = cutoffNote(steps, step);
}

// The charts are the report's own markup, and hold no text of the user's.
function showCharts(charts) {
  document.querySelectorAll("#curves figure").forEach((figure, at) => {
    const [, svg, caption] = charts[at];
    figure.querySelector(".chart").outerHTML = svg;
    figure.querySelector("figcaption").textContent = caption;
  });
}

function startCutoff(curves) {
  const slider = byId("threshold"),
    chooser = byId("curve-class");

  function update() {
    const { steps, name } = curves[chooser.selectedIndex];
    showCutoff(steps, slider.valueAsNumber, name, document.querySelectorAll("#curves .chart"));
  }

  function chooseClass() {
    const { steps, charts } = curves[chooser.selectedIndex];
    showCharts(charts);
    slider.max = steps.tp.length - 1;
    slider.value = steps.own;
    update();
  }

  slider.addEventListener("input", update);
  chooser.addEventListener("change", chooseClass);
  chooseClass();
}
