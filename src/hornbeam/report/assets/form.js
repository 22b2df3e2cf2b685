// The form: reads a row as the model encodes it, and shows its answer and path.

const DAY = 86_400_000, CLASSES_SHOWN = 4;

// How far a zone's clocks are ahead of UTC at an instant, in milliseconds.
function offsetAt(instant, zone) {
  const format = /^[+-]/.test(zone) ? null : new Intl.DateTimeFormat("en", { timeZone: zone, timeZoneName: "longOffset" });
  const [, sign, hours = 0, minutes = 0, seconds = 0] = /([+-])(\d\d):?(\d\d)(?::(\d\d))?$/.exec(format?.format(instant) ?? zone) ?? [];
  return (sign === "-" ? -1000 : 1000) * (3600 * hours + 60 * minutes + Number(seconds));
}

// A time that the clocks repeat or skip takes the offset from before the change.
function instantOf(wallClock, zone) {
  const offsets = [offsetAt(wallClock - DAY, zone), offsetAt(wallClock + DAY, zone)];
  return wallClock - (offsets.find((offset) => offsetAt(wallClock - offset, zone) === offset) ?? offsets[0]);
}

function encoded({ control, input, zone, gaps }) {
  if (control.value === "") return NaN;
  if (!input || input === "number") return gaps?.includes(Number(control.value)) ? NaN : Number(control.value);
  return 1000 * (zone ? instantOf(control.valueAsNumber, zone) : control.valueAsNumber);
}

function addField(field) {
  if (field.options) {
    field.control = element("select", {}, new Option("", ""));
    for (const [code, name] of field.options) field.control.append(new Option(name, code));
  } else {
    field.control = element("input", { type: field.input, step: field.input === "datetime-local" ? "0.001" : "any" });
  }
  Object.assign(field.control, { name: field.position, value: field.start });
  field.label = element("label", {}, element("span", {}, field.name), field.unit ? ` (${field.unit})` : "", field.control);
  byId("fields").append(field.label);
}

function showAnswer({ values, choice }) {
  const answer = byId("answer"), { classes } = data.form;
  Object.assign(answer.dataset, { values: JSON.stringify(values), choice: choice ?? "" });
  const words = classes.length ? classes[choice][0] : values.map(amount).join("; ");
  const bars = classes
    .map(([name, colour], at) => [name, percentage(values[at]), values[at], colour])
    .filter((bar) => bar[2] > 0)
    .sort((one, other) => other[2] - one[2]);
  answer.replaceChildren(element("strong", {}, words), barTable(bars.slice(0, CLASSES_SHOWN)));
}

function stepItem({ node, share, child, branch, column, surrogate }, fields) {
  const entered = (position) => {
    const { name, control } = fields.get(position);
    return control.value === "" ? `${name} is missing` : `${name} is ${control.selectedOptions?.[0].text ?? control.value}`;
  };
  const link = (target, words) =>
    target in data.nodes ? element("button", { className: "link", onclick: () => reveal(target) }, words) : words;
  const part = share < 1 ? `${percentage(share)} of the row: ` : "";
  if (column === undefined) return element("li", {}, part, link(node, `leaf, ${data.nodes[node]?.summary ?? `node ${node}`}`));
  const reason = entered(column) + (surrogate === undefined ? "" : `, and its surrogate ${entered(surrogate)}`);
  if (branch < 0) {
    const outcome = branch === SHARES ? "the row is shared among the branches" : "the row takes this node's answer";
    return element("li", {}, part, link(node, `${reason}, so ${outcome}`));
  }
  const condition = data.nodes[child]?.condition;
  return element("li", {}, part, ...(condition ? [link(child, condition), faint(reason)] : [reason]));
}

async function startForm() {
  const fields = new Map(data.form.fields.map((field) => [field.position, field]));
  const trees = await unpackTrees(data.form);
  fields.forEach(addField);

  function update() {
    const row = [];
    fields.forEach((field, position) => (row[position] = encoded(field)));
    const unread = data.form.fields.find(({ control }) => control.validity.badInput);
    const result = predict(trees, row, data.form);
    const steps = unread ? [] : result.paths[data.tree];
    if (unread) byId("answer").replaceChildren(`${unread.name} cannot be read yet.`);
    else showAnswer(result);
    byId("path").replaceChildren(...steps.map((step) => stepItem(step, fields)));
    light(new Set(steps.map((step) => step.node)));
    const asked = new Set(steps.flatMap((step) => [step.column, step.surrogate]));
    fields.forEach((field, position) => field.label.classList.toggle("asked", trees.length === 1 && asked.has(position)));
  }

  byId("fields").addEventListener("input", update);
  byId("fields").addEventListener("keyup", update); // Half a date changes no value, and so sends no input event.
  byId("fields").addEventListener("submit", (event) => event.preventDefault());
  update();
}

if (data.form) startForm();
