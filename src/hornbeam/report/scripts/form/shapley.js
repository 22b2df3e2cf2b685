// A forest's SHAP values for one row and one class or output. analysis/explaining/shapley.py derives the method.

function shapValues(trees, row, output, offset, { width, quadrature: { points, weights } }) {
  const contributions = new Float64Array(row.length);
  // By column, along the path: the share of the training weight, and of the row, that its tests let through.
  const cover = new Float64Array(row.length).fill(1),
    passed = new Float64Array(row.length).fill(1);
  const levels = [];
  const level = (depth) =>
    (levels[depth] ??= { product: new Float64Array(points.length), sums: new Float64Array(points.length) });
  const inverse = (factor) => (factor > 1e-300 ? 1 / factor : 0);

  // Fills the level's sums: value times product, over the leaves below. The offset keeps the sums small.
  function visit(tree, node, isLeaf, depth) {
    const { product, sums } = level(depth);
    const value = isLeaf ? tree.value(node, output, width) - offset : 0;
    for (let at = 0; at < points.length; at++) sums[at] = value * product[at];
    if (isLeaf) return;
    const taken = tree.way(tree.testOf[node], row).branch,
      column = tree.tests.column[tree.testOf[node]];
    // A row that stops here takes one more branch, of no training weight, to a leaf with this node's value.
    if (taken === STOP) descend(tree, node, true, depth, column, 0, 1);
    for (let branch = 0; branch < tree.arrays.children[node]; branch++) {
      const child = tree.firstChild[node] + branch,
        share = tree.weight(child) / tree.weight(node) || 0;
      const part = taken === SHARES ? share : Number(taken === branch);
      descend(tree, child, !tree.arrays.children[child], depth, column, share, part);
    }
  }

  function descend(tree, child, isLeaf, depth, column, share, part) {
    const above = level(depth),
      below = level(depth + 1);
    const coverBefore = cover[column],
      passedBefore = passed[column];
    const coverNow = (cover[column] *= share),
      passedNow = (passed[column] *= part);
    const gapBefore = passedBefore - coverBefore,
      gap = passedNow - coverNow;
    for (let at = 0; at < points.length; at++) {
      below.product[at] =
        above.product[at] * inverse(coverBefore + points[at] * gapBefore) * (coverNow + points[at] * gap);
    }
    visit(tree, child, isLeaf, depth + 1);
    for (let at = 0; at < points.length; at++) {
      const credit =
        gap * inverse(coverNow + points[at] * gap) - gapBefore * inverse(coverBefore + points[at] * gapBefore);
      contributions[column] += weights[at] * credit * below.sums[at];
      above.sums[at] += below.sums[at];
    }
    cover[column] = coverBefore;
    passed[column] = passedBefore;
  }

  level(0).product.fill(1);
  for (const tree of trees) visit(tree, 0, !tree.arrays.children[0], 0);
  return contributions.map((sum) => sum / trees.length);
}
