// The form: reads a row as the model encodes it, and shows its answer or what cannot be read.

const PAUSE_BEFORE_CONTRIBUTIONS = 150; // milliseconds; in a large forest they would slow the typing

function addField(field) {
  if (field.options) {
    field.control = element("select", {}, new Option("", ""));
    for (const [code, name] of field.options) field.control.append(new Option(name, code));
  } else {
    field.control = element("input", { type: "text", placeholder: field.example ?? "", spellcheck: false });
  }
  const id = `field-${field.position}`;
  Object.assign(field.control, { id, name: field.position, value: field.start });
  field.message = element("p", { className: "message", id: `${id}-message`, "aria-live": "polite" });
  field.control.setAttribute("aria-describedby", field.message.id);
  field.label = element("label", { htmlFor: id }, span("", field.name), field.unit ? ` (${field.unit})` : "");
  byId("fields").append(element("div", {}, field.label, field.control, field.message));
}

// The encoded row, or null if a field cannot be read.
function readRow(fields) {
  const row = [];
  for (const field of fields.values()) {
    field.value = row[field.position] = readField(field, field.control.value);
    field.control.setAttribute("aria-invalid", field.value === undefined);
    field.message.textContent = field.value === undefined ? refusal(field) : "";
    if (field.kind === "duration" && Number.isFinite(field.value))
      field.message.textContent = `= ${amount(field.value, 15)} s`;
    if (field.options) rowLevels.set(field.position, field.control.selectedOptions[0].text);
  }
  return [...fields.values()].some((field) => field.value === undefined) ? null : row;
}

function startForm(data, trees, explorer) {
  const fields = new Map(data.form.fields.map((field) => [field.position, field]));
  const answer = byId("answer"),
    contributions = byId("contributions");
  let timer;

  // Returns the row's steps in the tree that is drawn.
  function update() {
    const row = readRow(fields),
      result = row && predict(trees, row, data.form);
    const steps = result?.paths[data.tree] ?? [];
    answer.replaceChildren(
      ...(result
        ? answerView(result, data.form, trees.length)
        : [tr("There is no answer until every field can be read.")]),
    );
    Object.assign(answer.dataset, { values: JSON.stringify(result?.values ?? null), choice: result?.choice ?? "" });
    byId("path").replaceChildren(...steps.map((step) => stepView(step, fields, explorer)));
    const asked = new Set(steps.flatMap((step) => [step.column, step.surrogate]));
    fields.forEach((field, position) =>
      field.label.classList.toggle("asked", trees.length === 1 && asked.has(position)),
    );
    clearTimeout(timer);
    if (contributions && !result) contributions.replaceChildren();
    if (contributions && result) {
      const explain = () => contributions.replaceChildren(...contributionsView(trees, row, result, data.form, fields));
      timer = setTimeout(explain, PAUSE_BEFORE_CONTRIBUTIONS);
    }
    return steps;
  }

  // The tree follows the row only once the reader has changed it, and then to where most of the row ends.
  function follow() {
    const steps = update();
    const ends = steps.filter((step) => step.branch === STOP).sort((one, other) => other.share - one.share);
    const last = [...ends, ...steps.toReversed()].find((step) => step.node in data.nodes);
    keepingInPlace(
      () => byId("fields"),
      () =>
        explorer.light(
          steps.map((step) => step.node),
          last?.node,
        ),
    );
  }

  fields.forEach(addField);
  byId("fields").addEventListener("input", follow);
  byId("fields").addEventListener("submit", (event) => event.preventDefault());
  update();
  rowLevels.clear();
}
