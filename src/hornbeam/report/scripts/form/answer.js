// What the form says of its row: the answer, the path, and for a forest the contributions of the columns.

const CLASSES_SHOWN = 4,
  CONTRIBUTIONS_SHOWN = 8;

function entered({ name, control, value }) {
  if (Number.isNaN(value)) return tr("{column} is missing", { column: name });
  return `${name} = ${control.selectedOptions?.[0].text ?? control.value.trim()}`;
}

function answerView({ values, choice }, { classes, event }, nTrees) {
  const words = element(
    "strong",
    {},
    classes.length ? classes[choice][0] : values.map((value) => amount(value)).join("; "),
  );
  const bars = classes
    .map(([name, colour], at) => [name, percentage(values[at]), values[at], colour])
    .filter(([, , share]) => share > 0)
    .sort((one, other) => other[2] - one[2]);
  const figure = (name, value) => element("div", {}, note(name), value);
  const figures = [figure(tr("The model answers"), words)];
  if (event !== null) {
    figures.unshift(
      figure(
        tr("Probability of class {name}", { name: classes[event][0] }),
        element("b", {}, percentage(values[event])),
      ),
    );
  }
  const parts = [element("div", { className: "wraps" }, ...figures)];
  if (classes.length > 2) parts.push(barTable(bars.slice(0, CLASSES_SHOWN)));
  if (nTrees > 1) parts.push(note(tr("The answer comes from the average of {count} trees.", { count: count(nTrees) })));
  return parts;
}

function stepView({ node, share, child, branch, column, surrogate }, fields, explorer) {
  const { nodes } = explorer;
  const linkTo =
    (target) =>
    (...words) =>
      target in nodes ? link(() => explorer.goTo(target), ...words) : span("", ...words);
  const item = (...parts) =>
    element("li", {}, share < 1 ? tr("{share} of the row:", { share: percentage(share) }) + " " : "", ...parts);
  if (column === undefined) {
    const leaf = nodes[node];
    return item(
      linkTo(node)(
        leaf ? [leaf.headline, ...leaf.figures, leafLabel(leaf, node)].join(" · ") : tr("node {node}", { node }),
      ),
    );
  }
  let value = entered(fields.get(column));
  if (surrogate !== undefined)
    value = tr("{value}, and its surrogate {other}", { value, other: entered(fields.get(surrogate)) });
  if (branch === SHARES) return item(linkTo(node)(tr("{value}, so the row is shared among the branches", { value })));
  if (branch === STOP) return item(linkTo(node)(tr("{value}, so the row takes this node's answer", { value })));
  return child in nodes
    ? item(conditionView(nodes[child].condition, linkTo(child)), " ", span("note", value))
    : item(value);
}

function contributionsView(trees, row, { values, choice }, form, fields) {
  const classifies = form.classes.length > 0,
    output = classifies ? (form.event ?? choice) : 0;
  const moved = shapValues(trees, row, output, values[output], form);
  const ranked = [...fields.values()].sort(
    (one, other) => Math.abs(moved[other.position]) - Math.abs(moved[one.position]),
  );
  const sum = (chosen) => chosen.reduce((total, field) => total + moved[field.position], 0);
  const changes = ranked.slice(0, CONTRIBUTIONS_SHOWN).map((field) => [entered(field), moved[field.position]]);
  const rest = ranked.slice(CONTRIBUTIONS_SHOWN);
  if (rest.length) changes.push([tr_plural("{count} other column", "{count} other columns", rest.length), sum(rest)]);
  const largest = Math.max(...changes.map(([, change]) => Math.abs(change))) || 1;
  const size = (change) => (classifies ? `${Math.abs(100 * change).toFixed(1)}%` : amount(Math.abs(change), 4));
  const total = (name, value) => [name, classifies ? percentage(value) : amount(value), 0, "none"];
  const table = barTable([
    total(tr("Mean in training"), Math.max(values[output] - sum(ranked), classifies ? 0 : -Infinity)),
    ...changes.map(([name, change]) => [
      name,
      (change < 0 ? "−" : "+") + size(change),
      Math.abs(change) / largest,
      change < 0 ? "var(--main)" : "var(--event)",
    ]),
    total(tr("This row"), values[output]),
  ]);
  table.dataset.values = JSON.stringify([...moved]);
  const title = classifies
    ? tr("What moved the probability of class {name}, by SHAP values", { name: form.classes[output][0] })
    : tr("What moved the answer, by SHAP values");
  return [element("h3", {}, title), table];
}
