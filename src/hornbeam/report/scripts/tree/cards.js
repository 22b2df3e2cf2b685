// The tree as cards, from the top down. Text is never shrunk: fewer cards are opened instead.

const CARD_GAP = 8,
  LEVEL_GAP = 34,
  MOST_BRANCHES = 12,
  TALLEST = 920;
const SVG = "http://www.w3.org/2000/svg";

// Measuring makes the browser lay the page out, so each size is kept.
const cardSizes = new Map();

class Cards {
  constructor(nodes, width) {
    Object.assign(this, { nodes, width });
  }

  // The card, under the words of the branch that leads to it.
  box(outline, node) {
    const { condition, tests, headline, figures, fill } = this.nodes[node];
    const isOpen = outline.opened.has(node);
    const lines = [span("headline", headline), ...figures.map((figure) => span("", figure))];
    if (isOpen) lines.unshift(span("tests", tests));
    else lines.push(span("ending", leafLabel(this.nodes[node], node)));
    const kind = isOpen ? "inner" : outline.isFolded(node) ? "stacked" : "leaf";
    const card = element("button", { className: `node ${kind}`, "data-node": node }, ...lines);
    card.style.setProperty("--fill", fill);
    const edge = span("edge", ...(node === outline.start ? [] : edgeWords(condition)));
    return element("div", { className: "box" }, edge, card);
  }

  size(outline, node) {
    const { condition } = this.nodes[node],
      level = rowLevels.get(condition?.position);
    const key = `${node} ${outline.opened.has(node)} ${node === outline.start} ${condition?.levels?.includes(level) && level}`;
    if (!cardSizes.has(key)) {
      const box = this.box(outline, node);
      byId("ruler").append(box);
      const { width } = box.getBoundingClientRect();
      cardSizes.set(key, {
        width: Math.ceil(width),
        edge: box.firstChild.offsetHeight,
        card: box.lastChild.offsetHeight,
      });
      box.remove();
    }
    return cardSizes.get(key);
  }

  // Places with x relative to the node, and how far the subtree reaches to the left and right at each depth.
  subtree(outline, node, depth) {
    const size = this.size(outline, node);
    const places = [],
      left = [],
      right = [],
      centres = [];
    for (const child of outline.children(node)) {
      const own = this.subtree(outline, child, depth + 1);
      const shift = centres.length
        ? Math.max(...own.left.slice(0, right.length).map((x, at) => right[at] - x)) + CARD_GAP
        : 0;
      own.left.forEach((x, at) => (left[at] ??= x + shift));
      own.right.forEach((x, at) => (right[at] = x + shift));
      places.push(...own.places.map((place) => ({ ...place, x: place.x + shift })));
      centres.push(shift);
    }
    const middle = (centres.at(-1) ?? 0) / 2;
    return {
      places: [{ node, depth, size, x: 0 }, ...places.map((place) => ({ ...place, x: place.x - middle }))],
      left: [-size.width / 2, ...left.map((x) => x - middle)],
      right: [size.width / 2, ...right.map((x) => x - middle)],
    };
  }

  // x is the middle of a card, and y its top.
  layout(outline) {
    const { places, left, right } = this.subtree(outline, outline.start, 0);
    const leftmost = Math.min(...left) - CARD_GAP;
    let bottom = CARD_GAP - LEVEL_GAP;
    for (let depth = 0; depth < left.length; depth++) {
      const row = places.filter((place) => place.depth === depth);
      const y = bottom + LEVEL_GAP + Math.max(...row.map(({ size }) => size.edge));
      for (const place of row) Object.assign(place, { x: place.x - leftmost, y });
      bottom = y + Math.max(...row.map(({ size }) => size.card));
    }
    return { places, width: Math.max(...right) + CARD_GAP - leftmost, height: bottom + LEVEL_GAP };
  }

  fits(outline) {
    if ([...outline.opened].some((node) => this.nodes[node].children.length > MOST_BRANCHES)) return false;
    const { width, height } = this.layout(outline);
    return width <= this.width && height <= TALLEST;
  }

  isRoomy(outline) {
    return this.fits(outline);
  }

  edge(from, to, rowsAtTop) {
    const top = from.y + from.size.card,
      bottom = to.y - to.size.edge,
      middle = (top + bottom) / 2;
    const path = document.createElementNS(SVG, "path");
    path.setAttribute("d", `M${from.x},${top}C${from.x},${middle} ${to.x},${middle} ${to.x},${bottom}`);
    path.setAttribute("stroke-width", 1.2 + 8 * Math.min(this.nodes[to.node].rows / (rowsAtTop || 1), 1));
    path.dataset.edge = to.node;
    return path;
  }

  draw(outline) {
    const { places, width, height } = this.layout(outline);
    const placeOf = new Map(places.map((place) => [place.node, place]));
    const edges = document.createElementNS(SVG, "svg");
    const rowsAtTop = this.nodes[outline.start].rows;
    edges.append(
      ...places.slice(1).map((place) => this.edge(placeOf.get(this.nodes[place.node].parent), place, rowsAtTop)),
    );
    const boxes = places.map(({ node, x, y, size }) => {
      const box = this.box(outline, node);
      if (this.nodes[node].children.length) box.append(toggleButton(outline, node));
      Object.assign(box.style, {
        left: `${x - size.width / 2}px`,
        top: `${y - size.edge}px`,
        width: `${size.width}px`,
      });
      return box;
    });
    const picture = element("div", { className: "cards" }, edges, ...boxes);
    Object.assign(picture.style, { width: `${width}px`, height: `${height}px` });
    return picture;
  }
}
