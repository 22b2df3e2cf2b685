// The tree on screen: which nodes are on show, which is chosen, and which the form's row passes.

const PHONE = "(max-width: 699px)";
const LINES_AT_FIRST = 48,
  LINES_ON_A_PHONE = 24,
  LEVELS_ABOVE_A_NODE = 12;
const SMALLEST_ZOOM = 11 / 12,
  LARGEST_ZOOM = 3; // The smallest text on a card is 12 px.

class Explorer {
  constructor(data) {
    Object.assign(this, { data, nodes: data.nodes, viewer: byId("viewer"), details: byId("details") });
    Object.assign(this, { chosen: 0, lit: new Set(), zoom: 1, wantsList: false });
    this.measure();
    this.listen();
    this.startAt(0);
    this.choose(0);
    byId("explorer").append(this.details); // Until a node is chosen, a phone shows the tree in one piece.
  }

  measure() {
    this.width = this.viewer.offsetWidth;
    this.cards = new Cards(this.nodes, this.width);
    this.list = new IndentedList(this.nodes, this.width, matchMedia(PHONE).matches ? LINES_ON_A_PHONE : LINES_AT_FIRST);
  }

  // Cards, unless even the branches of the top node do not fit.
  viewFor(start) {
    const hasCards = !this.wantsList && !matchMedia(PHONE).matches;
    return hasCards && this.cards.fits(this.topOf(start)) ? this.cards : this.list;
  }

  topOf(start) {
    return new Outline(this.nodes, start, this.nodes[start].children.length ? [start] : []);
  }

  startAt(start) {
    this.fill(this.topOf(start));
  }

  fill(outline) {
    const view = this.viewFor(outline.start);
    this.show(outline.filled((larger) => view.isRoomy(larger)));
  }

  // Brings a node on show, with as many of its ancestors as fit.
  reveal(node) {
    if (this.buttonOf(node)) return;
    const above = lineage(this.nodes, node).slice(0, -1).slice(-LEVELS_ABOVE_A_NODE);
    const outlines = above.map((start, at) => new Outline(this.nodes, start, above.slice(at)));
    this.fill(outlines.find((outline) => this.viewFor(outline.start).fits(outline)) ?? this.topOf(node));
  }

  // A node opens in place if there is room, and otherwise at the top.
  toggle(node) {
    const { outline } = this,
      view = this.viewFor(outline.start);
    if (outline.opened.has(node)) {
      const kept = [...outline.opened].filter((other) => !lineage(this.nodes, other).includes(node));
      this.show(new Outline(this.nodes, outline.start, kept));
    } else if (view.fits(outline.with(node))) {
      this.show(outline.with(node));
    } else {
      this.startAt(node);
    }
  }

  show(outline) {
    this.outline = outline;
    const view = this.viewFor(outline.start),
      picture = view.draw(outline);
    picture.style.zoom = view === this.cards ? this.zoom : "";
    this.viewer.replaceChildren(picture);
    this.viewer.scrollLeft = (this.viewer.scrollWidth - this.viewer.clientWidth) / 2;
    byId("as-cards").setAttribute("aria-pressed", view === this.cards);
    byId("as-list").setAttribute("aria-pressed", view === this.list);
    for (const id of ["zoom-in", "zoom-out"]) byId(id).disabled = view === this.list;
    this.showTrail();
    this.mark();
  }

  showTrail() {
    const above = this.outline.start ? lineage(this.nodes, this.outline.start) : [];
    const crumbs = above.map((node) => {
      const climb = (...words) =>
        link(
          () => {
            this.startAt(node);
            this.goTo(node);
          },
          ...words,
        );
      return element("li", {}, node ? conditionView(this.nodes[node].condition, climb) : climb(tr("Whole tree")));
    });
    byId("trail").replaceChildren(element("ol", {}, ...crumbs));
  }

  buttonOf(node) {
    return this.viewer.querySelector(`[data-node="${node}"]`);
  }

  // Shows which node is chosen and which are lit. On a phone, the details stand under the chosen line.
  mark() {
    for (const part of this.viewer.querySelectorAll("[data-node], [data-edge]")) {
      const node = Number(part.dataset.node ?? part.dataset.edge);
      part.classList.toggle("lit", this.lit.has(node));
      if (part.dataset.node) part.setAttribute("aria-current", node === this.chosen);
    }
    const line = matchMedia(PHONE).matches ? this.buttonOf(this.chosen)?.closest("li") : null;
    const place = line ?? byId("explorer");
    if (this.details.parentElement !== place) place.append(this.details);
  }

  choose(node) {
    this.chosen = node;
    this.details.replaceChildren(...detailsOf(this.data, node));
    this.details.scrollTop = 0;
    this.mark();
    markSegment(node);
  }

  // Chooses a node from elsewhere on the page, and takes the reader there.
  goTo(node) {
    if (!(node in this.nodes)) return;
    this.reveal(node);
    this.choose(node);
    this.buttonOf(node).focus({ preventScroll: true });
    this.buttonOf(node).scrollIntoView({ block: "center", inline: "nearest" });
  }

  // Lights a row's path, and opens the tree down to its end.
  light(path, end = this.chosen) {
    this.lit = new Set(path);
    // The row's levels change the words on the edges, so even the same cards are drawn again.
    if (!this.buttonOf(end)) this.reveal(end);
    else if (this.viewFor(this.outline.start).fits(this.outline)) this.show(this.outline);
    else this.refit(end);
    this.choose(end);
  }

  refit(node) {
    this.startAt(0);
    this.reveal(node);
  }

  setZoom(zoom) {
    this.zoom = Math.min(Math.max(zoom, SMALLEST_ZOOM), LARGEST_ZOOM);
    this.show(this.outline);
  }

  // Drawing replaces the buttons, so the focus is given to the new one.
  press(button, action) {
    const selector = button.dataset.toggle
      ? `[data-toggle="${button.dataset.toggle}"]`
      : `[data-node="${button.dataset.node}"]`;
    const find = () => this.viewer.querySelector(selector);
    if (matchMedia(PHONE).matches) keepingInPlace(find, action);
    else action();
    find().focus();
  }

  listen() {
    this.viewer.addEventListener("click", ({ target }) => {
      const button = target.closest("[data-node], [data-toggle]") ?? target.closest(".edge")?.nextSibling;
      if (!button) return;
      const node = Number(button.dataset.node ?? button.dataset.toggle);
      const opens = button.dataset.toggle || (this.outline.isFolded(node) && this.nodes[node].children.length);
      this.press(button, () => {
        if (opens) this.toggle(node);
        if (button.dataset.node || !matchMedia(PHONE).matches) this.choose(node);
      });
    });
    this.viewer.addEventListener("keydown", ({ key, target, ctrlKey, metaKey }) => {
      const node = Number(target.dataset.node),
        wantsOpen = { "+": true, "-": false }[key];
      if (ctrlKey || metaKey || wantsOpen === undefined || !this.nodes[node]?.children.length) return;
      if (wantsOpen !== this.outline.opened.has(node)) this.press(target, () => this.toggle(node));
    });
    const setView = (wantsList) => {
      this.wantsList = wantsList;
      this.refit(this.chosen);
    };
    byId("as-cards").onclick = () => setView(false);
    byId("as-list").onclick = () => setView(true);
    byId("zoom-in").onclick = () => this.setZoom(this.zoom * 1.25);
    byId("zoom-out").onclick = () => this.setZoom(this.zoom / 1.25);
    byId("zoom-fit").onclick = () => {
      this.zoom = 1;
      this.startAt(0);
    };
    window.addEventListener("resize", () => {
      if (!this.viewer.offsetWidth || this.viewer.offsetWidth === this.width) return; // It has none in print.
      this.measure();
      this.refit(this.chosen);
    });
  }
}
