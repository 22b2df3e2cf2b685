// Reads what is typed into a field as `predict` would. It takes only text that can be read in one way.
// Each reader gives the encoded number, or undefined to refuse the text.

const DAY = 86_400_000;
const PLAIN_NUMBER = /^[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?$/i;
const GROUPED_NUMBER = /^[+-]?[1-9]\d{0,2}(,\d{3})+(\.\d*)?$/;
const DURATION = /^(\d{1,6}):([0-5]\d)(?::([0-5]\d)(?:\.(\d{1,6}))?)?$/;
const CLOCK = /[ T](\d\d?):([0-5]\d)(?::([0-5]\d)(?:\.(\d{1,6}))?)?(Z|[+-]\d\d:[0-5]\d(?::[0-5]\d)?)?$/;
const YEAR_FIRST = [/^(?<y>\d{4})[-/.](?<m>\d\d?)[-/.](?<d>\d\d?)$/, /^(?<y>\d{4})年(?<m>\d\d?)月(?<d>\d\d?)日$/];
const YEAR_LAST = {
  dmy: /^(?<d>\d\d?)[-/.](?<m>\d\d?)[-/.](?<y>\d{4})$/,
  mdy: /^(?<m>\d\d?)[-/.](?<d>\d\d?)[-/.](?<y>\d{4})$/,
};

const microseconds = (decimals = "") => Number(decimals.padEnd(6, "0"));

function readNumber(text, { spelling, isPercent }) {
  const hasPercent = text.endsWith("%");
  let digits = hasPercent ? text.slice(0, -1).trimEnd() : text;
  if (spelling === ",") {
    const swapped = digits.replace(/[.,]/g, (mark) => (mark === "." ? "," : "."));
    if (PLAIN_NUMBER.test(swapped) || GROUPED_NUMBER.test(swapped)) digits = swapped.replaceAll(",", "");
  } else if (GROUPED_NUMBER.test(digits) && (spelling === "." || /,.*[,.]/.test(digits))) {
    digits = digits.replaceAll(",", ""); // Without the column's own mark, 1,234 could be either.
  }
  if (!PLAIN_NUMBER.test(digits) || (hasPercent && !isPercent)) return undefined;
  // An exponent shifts the point exactly, where 1.1 / 100 is not 0.011.
  const number = Number(hasPercent ? `${digits}e-2` : digits);
  const lacksSign = isPercent && !hasPercent && Math.abs(number) > 1;
  return Number.isFinite(number) && !lacksSign ? number : undefined;
}

function readDuration(text) {
  const [whole, hours, minutes, seconds = 0, decimals] = DURATION.exec(text) ?? [];
  return whole && 3600 * hours + 60 * minutes + Number(seconds) + microseconds(decimals) / 1e6;
}

// How far a zone's clocks are ahead of UTC at an instant, in milliseconds.
function offsetAt(instant, zone) {
  const format = /^[+-]/.test(zone)
    ? null
    : new Intl.DateTimeFormat("en", { timeZone: zone, timeZoneName: "longOffset" });
  const [, sign, hours = 0, minutes = 0, seconds = 0] =
    /([+-])(\d\d):?(\d\d)(?::(\d\d))?$/.exec(format?.format(instant) ?? zone) ?? [];
  return (sign === "-" ? -1000 : 1000) * (3600 * hours + 60 * minutes + Number(seconds));
}

// A time that the clocks repeat or skip takes the offset from before the change.
function instantOf(wallClock, zone) {
  const offsets = [offsetAt(wallClock - DAY, zone), offsetAt(wallClock + DAY, zone)];
  return wallClock - (offsets.find((offset) => offsetAt(wallClock - offset, zone) === offset) ?? offsets[0]);
}

function readDate(text, { spelling, zone }) {
  const [clock = "", hour = 0, minute = 0, second = 0, decimals, offset] = CLOCK.exec(text) ?? [];
  const dayText = text.slice(0, text.length - clock.length);
  const day = [...YEAR_FIRST, YEAR_LAST[spelling]].map((form) => form?.exec(dayText)?.groups).find(Boolean);
  if (!day || hour > 23 || (offset && (!zone || offset.slice(1, 3) > 23))) return undefined;
  const date = new Date(0);
  date.setUTCFullYear(day.y, day.m - 1, day.d);
  if (Number(day.y) === 0 || date.getUTCMonth() !== day.m - 1) return undefined; // A day past the month's end rolls over.
  const wallClock = date.setUTCHours(hour, minute, second);
  const typedZone = offset === "Z" ? "+00:00" : offset;
  const instant = zone ? instantOf(wallClock, typedZone ?? zone) : wallClock;
  return Number(BigInt(instant) * 1000n + BigInt(microseconds(decimals)));
}

// NaN stands for a missing value.
function readField(field, typed) {
  if (field.options) return typed === "" ? NaN : Number(typed);
  if (typed.trim() === "" || field.missingWords.includes(typed.trim())) return NaN;
  const read = { number: readNumber, duration: readDuration, date: readDate }[field.kind];
  const value = read(typed.trim().normalize("NFKC").replace("−", "-"), field);
  return field.missingNumbers?.includes(value) ? NaN : value;
}

function refusal({ kind, isPercent, spelling, example }) {
  if (kind === "date") return tr("Write a date such as {example}.", { example });
  if (kind === "duration") return tr("Write hours, minutes and seconds, such as 0:10:00.");
  if (isPercent) return tr("Write a percentage such as 10%.");
  return tr("Write a number such as {example}.", { example: spelling === "," ? "1234,5" : "1234.5" });
}
