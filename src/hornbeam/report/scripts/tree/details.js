// What is said beside the tree of the chosen node.

const heading = (text) => element("h4", {}, text);

function conditionsTo(nodes, node) {
  if (!node) return [note(tr("The root, which every row reaches."))];
  const items = lineage(nodes, node)
    .slice(1)
    .map((step) => element("li", {}, conditionView(nodes[step].condition)));
  return [heading(tr("Conditions")), element("ol", { className: "conditions" }, ...items)];
}

function distribution(data, { classes, histogram }) {
  if (classes.length)
    return [heading(data.hasCounts ? tr("Training rows by class") : tr("Predicted shares")), barTable(classes)];
  if (!histogram) return [];
  const most = Math.max(...histogram, 1);
  const bars = histogram.map((rows, at) => {
    const bar = element("i", { title: `${data.bins[at]} – ${data.bins[at + 1]}: ${count(rows)}` });
    bar.style.height = rows ? `${Math.max((100 * rows) / most, 1)}%` : 0;
    return bar;
  });
  return [
    heading(tr("The target, in {rows}", { rows: data.rowsName })),
    element("div", { className: "histogram" }, ...bars),
    element("div", { className: "ends note" }, span("", data.bins[0]), span("", data.bins.at(-1))),
  ];
}

function rivalSplits(data, { rivals, children }) {
  if (!children.length || !data.measure) return [];
  if (!rivals)
    return [
      heading(tr("Rival splits")),
      note(tr("They were not searched at this node. split_table gives them for any node.")),
    ];
  const rows = rivals.map(({ condition, gain, share, isOwn }) => {
    const words = conditionView(
      condition.branch === undefined ? condition : data.nodes[children[condition.branch]].condition,
    );
    return element(
      "tr",
      { className: isOwn ? "own" : "" },
      element("th", {}, words),
      trackCell(share),
      element("td", {}, gain),
    );
  });
  const remark = tr("The tree's own test is in bold. Its rules may pass over a higher one.");
  return [
    heading(tr("Rival splits")),
    element("table", { className: "bars rivals" }, ...rows),
    note(data.measure, " ", remark),
  ];
}

function surrogateSplits({ surrogates = [] }) {
  if (!surrogates.length) return [];
  const items = surrogates.map(([condition, share]) =>
    element("li", {}, conditionView(condition), " ", span("also", tr("({share} agree)", { share }))),
  );
  return [
    heading(tr("Surrogates for the first branch, best first")),
    element("ol", { className: "conditions" }, ...items),
  ];
}

function detailsOf(data, node) {
  const own = data.nodes[node];
  const segment = own.rank ? [" · ", link(() => goToSegment(node), tr("segment {rank}", { rank: own.rank }))] : [];
  return [
    element("h3", {}, tr("Node {node}", { node }), ...segment),
    element("p", { className: "headline" }, own.headline),
    element("p", {}, own.figures.join(" · ")),
    note([...own.facts, ...(own.remarks ?? [])].join(" · ")),
    ...conditionsTo(data.nodes, node),
    ...distribution(data, own),
    ...rivalSplits(data, own),
    ...surrogateSplits(own),
  ];
}
