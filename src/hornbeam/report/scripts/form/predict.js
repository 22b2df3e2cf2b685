// Prediction, by the rules of model/view.py and with sums in the same order, from the arrays of report/packing.py.

const STOP = -1,
  SHARES = -2,
  AS_MISSING = -3,
  UNLISTED = -4;

function startsOf(counts, first = 0) {
  const starts = new Int32Array(counts.length + 1).fill(first, 0, 1);
  counts.forEach((count, at) => (starts[at + 1] = starts[at] + count));
  return starts;
}

class Tests {
  constructor(arrays, prefix) {
    for (const name of ["column", "threshold", "levels", "branches"]) this[name] = arrays[prefix + name];
    this.thresholds = arrays[`${prefix}threshold.table`];
    this.levelStart = startsOf(arrays[`${prefix}listed`]);
  }

  ask(test, row) {
    const value = row[this.column[test]];
    const threshold = this.thresholds[this.threshold[test]];
    if (Number.isNaN(value)) return AS_MISSING;
    if (!Number.isNaN(threshold)) return Number(value > threshold);
    const at = this.levels.subarray(this.levelStart[test], this.levelStart[test + 1]).indexOf(value);
    return at < 0 ? UNLISTED : this.branches[this.levelStart[test] + at];
  }
}

// Tests are kept only for the nodes that have branches, and values only for those at which a row can end.
class Tree {
  constructor(arrays) {
    this.arrays = arrays;
    this.firstChild = startsOf(arrays.children, 1);
    this.testOf = startsOf(arrays.children.map((count) => count > 0));
    this.valueOf = startsOf(arrays.children.map((count, node) => !count || arrays.canEnd[this.testOf[node]]));
    this.tests = new Tests(arrays, "");
    if (arrays.surrogates) {
      this.surrogates = new Tests(arrays, "surrogate.");
      this.surrogateStart = startsOf(arrays.surrogates);
    }
  }

  // The branch, STOP or SHARES, and the column of the surrogate that decided, if one did.
  way(test, row) {
    let branch = this.tests.ask(test, row);
    if (branch === UNLISTED) branch = this.arrays.unlisted[test];
    if (branch !== AS_MISSING) return { branch };
    for (let at = this.surrogateStart?.[test]; at < this.surrogateStart?.[test + 1]; at++) {
      branch = this.surrogates.ask(at, row);
      if (branch >= 0) return { branch: branch ^ this.arrays.flipped[at], surrogate: this.surrogates.column[at] };
    }
    return { branch: this.arrays.missing[test] };
  }

  value(node, output, width) {
    return this.arrays["value.table"][this.arrays.value[this.valueOf[node] * width + output]];
  }

  weight(node) {
    return this.arrays["weight.table"][this.arrays.weight[node]];
  }

  // Adds the row's values to `sums`, and gives every step that it took.
  follow(row, sums) {
    const steps = [],
      waiting = [[0, 1]];
    while (waiting.length) {
      const [node, share] = waiting.pop();
      const test = this.testOf[node],
        first = this.firstChild[node],
        branches = this.arrays.children[node];
      const way = branches ? { ...this.way(test, row), column: this.tests.column[test] } : { branch: STOP };
      steps.push({ node, share, child: first + way.branch, ...way });
      const weights = way.branch === SHARES ? Array.from({ length: branches }, (_, at) => this.weight(first + at)) : [];
      const total = weights.reduce((sum, part) => sum + part, 0);
      if (way.branch >= 0) waiting.push([first + way.branch, share]);
      else if (total > 0) weights.forEach((part, at) => part > 0 && waiting.push([first + at, (share * part) / total]));
      else sums.forEach((_, output) => (sums[output] += share * this.value(node, output, sums.length)));
    }
    return steps;
  }
}

// The position of the class that is the answer, as in model/outcome.py.
function decide(values, { costs, cutoff, tolerance }) {
  const [event, least] = cutoff ?? [];
  if (cutoff && values[event] >= least) return event;
  const candidates = [...values.keys()].filter((position) => position !== event);
  if (!costs) return candidates.reduce((best, position) => (values[position] > values[best] ? position : best));
  const expected = candidates.map((said) => values.reduce((sum, share, truth) => sum + share * costs[truth][said], 0));
  const lowest = Math.min(...expected) * (1 + tolerance);
  return candidates[expected.findIndex((cost) => cost <= lowest)];
}

// As in model/outcome.py.
function withExactTies(shares, tolerance) {
  const largest = Math.max(...shares);
  return shares.map((share) => (share >= largest * (1 - tolerance) ? largest : share));
}

function predict(trees, row, form) {
  const sums = new Array(form.width).fill(0);
  const paths = trees.map((tree) => tree.follow(row, sums));
  const values = (form.sharesRows ? withExactTies(sums, form.tolerance) : sums).map((sum) => sum / trees.length);
  return { values, paths, choice: form.classes.length ? decide(values, form) : undefined };
}
