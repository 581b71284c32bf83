// Writing numbers, and fitting text into a width.

const FONT_SIZE = 12;
const LINE_HEIGHT = 15;
const FONT_FAMILY = getComputedStyle(document.body).fontFamily;
const FONT = `${FONT_SIZE}px ${FONT_FAMILY}`;

const numberFormats = new Map();

function formatNumber(value, digits, notation = "standard") {
  const size = Math.abs(value);
  // From 1e15 a double no longer holds every digit; below 1e-6 nobody can count the zeros.
  if (size >= 1e15 || (size > 0 && size < 1e-6)) notation = "scientific";
  const key = notation + digits;
  if (!numberFormats.has(key)) {
    numberFormats.set(key, new Intl.NumberFormat("en", { notation, maximumSignificantDigits: digits }));
  }
  return numberFormats
    .get(key)
    .format(value || 0)
    .replace("E", "e")
    .replace(/^-/, "−");
}

/** Every digit that a double can vouch for: for tooltips and the table. */
const exactNumber = (value) => formatNumber(value, 15);

/** Short enough to sit on a bar. From `compactFrom`, 12,345 becomes 12.3K. */
function shortNumber(value, compactFrom = 1e6) {
  const size = Math.abs(value);
  if (size >= compactFrom) return formatNumber(value, 3, "compact");
  return size >= 1000 ? exactNumber(Math.round(value)) : formatNumber(value, size < 1 ? 3 : 4);
}

function percentage(share) {
  if (share > 0 && share < 0.001) return "<0.1%";
  return share < 1 && share > 0.999 ? ">99.9%" : `${(share * 100).toFixed(1)}%`;
}

const counted = (count, one, many) => `${exactNumber(count)} ${count === 1 ? one : many}`;
const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
const largest = (items, measure) => items.reduce((most, item) => Math.max(most, measure(item)), -Infinity);

const ruler = document.createElement("canvas").getContext("2d");

function textWidth(text, font = FONT) {
  ruler.font = font;
  return ruler.measureText(text).width;
}

/** The longest start of `text` that fits: at least one character. */
function fittingStart(text, width, font) {
  let start = "";
  for (const character of text) {
    if (start && textWidth(start + character, font) > width) break;
    start += character;
  }
  return start;
}

/** One line. The middle is what goes, because names that begin alike tend to differ at the end. */
function shorten(text, width, font = FONT) {
  if (textWidth(text, font) <= width) return text;
  const backwards = (some) => [...some].reverse().join("");
  const end = backwards(fittingStart(backwards(text), width * 0.4, font)).trimStart();
  return `${fittingStart(text, width - textWidth(`…${end}`, font), font).trimEnd()}…${end}`;
}

/** At most `maxLines` lines, broken between words where there are any. */
function wrap(text, width, maxLines, font = FONT) {
  const lines = [];
  let rest = text.replace(/\s+/g, " ").trim();
  while (lines.length < maxLines - 1 && textWidth(rest, font) > width) {
    const start = fittingStart(rest, width, font);
    const space = rest.lastIndexOf(" ", start.length);
    const end = space > 0 ? space : start.length;
    lines.push(rest.slice(0, end));
    rest = rest.slice(end).trimStart();
  }
  return [...lines, shorten(rest, width, font)];
}
