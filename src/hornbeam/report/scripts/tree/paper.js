// The tree for printing: the cards that fit across a page, and if those fold anything, the tree as a list.

const PAPER_WIDTH = 670,
  LINES_ON_PAPER = 400;

function drawForPaper(nodes) {
  const paper = byId("paper"),
    top = new Outline(nodes, 0, nodes[0].children.length ? [0] : []);
  const cards = new Cards(nodes, PAPER_WIDTH),
    list = new IndentedList(nodes, PAPER_WIDTH, LINES_ON_PAPER);
  const drawn = top.filled((outline) => cards.fits(outline));
  const hasCards = cards.fits(drawn);
  if (hasCards) paper.append(cards.draw(drawn));
  if (!hasCards || drawn.visits().some(([node]) => drawn.isFolded(node))) {
    paper.append(list.draw(top.filled((outline) => list.isRoomy(outline))));
  }
  for (const control of paper.querySelectorAll(".toggle, .more")) control.remove();
  for (const button of paper.querySelectorAll("[data-node]")) delete button.dataset.node;
}
