// The part of the tree that is on show: the node at its top, and the nodes whose branches are open.

class Outline {
  constructor(nodes, start, opened = []) {
    this.nodes = nodes;
    this.start = start;
    this.opened = new Set(opened);
  }

  children(node) {
    return this.opened.has(node) ? this.nodes[node].children : [];
  }

  isFolded(node) {
    return this.nodes[node].leaves > 1 && !this.opened.has(node);
  }

  // Each node on show with its depth below the start, before its subtree.
  visits() {
    const visits = [],
      waiting = [[this.start, 0]];
    while (waiting.length) {
      const [node, depth] = waiting.pop();
      visits.push([node, depth]);
      for (const child of this.children(node).toReversed()) waiting.push([child, depth + 1]);
    }
    return visits;
  }

  with(node) {
    return new Outline(this.nodes, this.start, [...this.opened, node]);
  }

  // Opens the nodes of highest priority for as long as the outline still `fits`.
  filled(fits) {
    let outline = this;
    const waiting = this.visits()
      .map(([node]) => node)
      .filter((node) => !this.opened.has(node));
    while (waiting.length) {
      const node = waiting.sort((one, other) => this.nodes[one].priority - this.nodes[other].priority).pop();
      if (!this.nodes[node].children.length || !fits(outline.with(node))) continue;
      outline = outline.with(node);
      waiting.push(...this.nodes[node].children);
    }
    return outline;
  }
}

// The node and its ancestors, from the root down.
function lineage(nodes, node) {
  const above = [];
  for (; node !== undefined; node = nodes[node].parent) above.push(node);
  return above.reverse();
}

function toggleButton(outline, node) {
  const isOpen = outline.opened.has(node);
  const label = isOpen ? tr("Fold node {node}", { node }) : tr("Open node {node}", { node });
  return element(
    "button",
    { className: "toggle", "data-toggle": node, "aria-expanded": isOpen, "aria-label": label },
    isOpen ? "−" : "+",
  );
}

function leafLabel({ leaves, rank }, node) {
  if (leaves > 1) return tr_plural("{count} leaf", "{count} leaves", leaves);
  return rank ? tr("segment {rank}", { rank }) : tr("node {node}", { node });
}
