// The tables of segments. A segment and its leaf select each other.

function rankLeaves(nodes) {
  document.querySelectorAll("#segments [data-segment]").forEach((row, at) => {
    if (row.dataset.segment in nodes) nodes[row.dataset.segment].rank = at + 1;
  });
}

function markSegment(node) {
  for (const row of document.querySelectorAll("[data-segment]")) {
    row.setAttribute("aria-current", Number(row.dataset.segment) === node);
  }
}

function goToSegment(node) {
  const button = document.querySelector(`#segments [data-segment="${node}"] .rank button`);
  button.focus({ preventScroll: true });
  button.scrollIntoView({ block: "center" });
}

function startSegments(explorer) {
  for (const table of document.querySelectorAll(".ranking")) {
    table.addEventListener("click", ({ target }) => {
      const row = target.closest("[data-segment]");
      const isCopying = !getSelection().isCollapsed && !target.matches("button");
      if (row && !target.matches(".more") && !isCopying) explorer.goTo(Number(row.dataset.segment));
      if (target.matches(".show-all")) {
        const firstHidden = [...table.querySelectorAll(".rank button")].find((button) => !button.offsetWidth);
        table.classList.remove("shortened");
        firstHidden?.focus();
      }
    });
  }
}
