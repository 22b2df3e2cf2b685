// Conditions in words. A long list of levels is shortened, and has a button that opens it.

const LEVELS_SHOWN = 3;

// By column position, the levels of the row in the form. A shortened list always shows the row's level.
const rowLevels = new Map();

const isLong = (condition) => condition.count > LEVELS_SHOWN + 1;

function levelList({ levels, count: total, position }, most) {
  const own = rowLevels.get(position);
  const isOwn = (level) => own !== undefined && (level === own || level === `"${own}"`);
  const shown = (total > most ? [...levels.filter(isOwn), ...levels.filter((level) => !isOwn(level))] : levels).slice(
    0,
    most,
  );
  const parts = shown
    .flatMap((level) => [tr("{one}, {other}", { one: "", other: "" }), isOwn(level) ? element("b", {}, level) : level])
    .slice(1);
  return total > most ? [...parts, " ", tr("and {count} more", { count: count(total - most) })] : parts;
}

const also = (condition) => (condition.also ? [" ", span("also", condition.also)] : []);

// What a value has to be, without the column's name.
function edgeWords(condition) {
  const most = isLong(condition) ? LEVELS_SHOWN : Infinity;
  return [
    ...(condition.levels ? levelList(condition, most) : [condition.answer.replace(/^= /, "")]),
    ...also(condition),
  ];
}

function conditionWords(condition) {
  const { column, levels, answer } = condition;
  if (!levels) return [`${column} ${answer}`, ...also(condition)];
  if (!isLong(condition)) return [`${column} = `, ...levelList(condition, Infinity), ...also(condition)];
  const short = span("short", ...levelList(condition, LEVELS_SHOWN));
  const whole = span("whole", ...levelList(condition, levels.length));
  return [`${column} = `, short, whole, ...also(condition)];
}

// `wrap` puts the words in an element, such as a button. The button that opens the list stands after it.
function conditionView(condition, wrap = (...words) => span("", ...words)) {
  const words = wrap(...conditionWords(condition));
  if (!isLong(condition)) return words;
  const more = element("button", { className: "more", "aria-expanded": false, "aria-label": tr("Show all levels") });
  return span("levels", words, more);
}

function startLevelLists() {
  document.addEventListener("click", ({ target }) => {
    if (target.matches(".more")) target.setAttribute("aria-expanded", target.parentElement.classList.toggle("open"));
  });
}
