// The tree as an indented list, which suits phones, tests of many branches, and paper.

const INDENT = 14,
  NARROWEST_LINE = 250;

class IndentedList {
  // It starts with at most `mostLines`, unless one test has more branches than that.
  constructor(nodes, width, mostLines) {
    Object.assign(this, { nodes, mostLines, deepest: Math.max(Math.floor((width - NARROWEST_LINE) / INDENT), 3) });
  }

  fits(outline) {
    return outline.visits().every(([, depth]) => depth <= this.deepest);
  }

  isRoomy(outline) {
    return outline.visits().length <= this.mostLines && this.fits(outline);
  }

  line(outline, node, depth) {
    const { condition, children, headline, figures, fill } = this.nodes[node];
    const chip = span("headline", headline);
    chip.style.setProperty("--fill", fill);
    const facts = outline.opened.has(node) ? figures : [...figures, leafLabel(this.nodes[node], node)];
    const button = (...words) =>
      element(
        "button",
        { className: "node", "data-node": node },
        span("words", ...words),
        span("figures", span("", facts.join(" · ")), " ", chip),
      );
    const toggle = children.length ? toggleButton(outline, node) : span("no-toggle");
    const line = element("li", {}, toggle, condition ? conditionView(condition, button) : button(tr("All rows")));
    line.style.paddingLeft = `${INDENT * depth}px`;
    line.style.setProperty("--indent", line.style.paddingLeft);
    return line;
  }

  draw(outline) {
    const list = element("ul", { className: "list" });
    for (const [node, depth] of outline.visits()) list.append(this.line(outline, node, depth));
    return list;
  }
}
