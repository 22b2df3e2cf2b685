// Starts the page. The other scripts only define things, so their order does not matter.

document.addEventListener("DOMContentLoaded", async () => {
  const packed = JSON.parse(byId("data").textContent);
  const data = await inflated(packed.page).json();
  rankLeaves(data.nodes);
  drawForPaper(data.nodes);
  const explorer = new Explorer(data);
  startLevelLists();
  startSegments(explorer);
  if (data.curves.length) startCutoff(data.curves);
  if (data.rules) document.querySelector("#rules pre").textContent = data.rules;
  if (data.form) startForm(data, await unpackTrees(packed.trees), explorer);
  document.body.dataset.ready = true;
});
