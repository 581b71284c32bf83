// Numbers arrive as exact text. This is how they are shown, and the scale of their bars.

const NUMERIC = ["int64", "float64", "decimal"];
// Whole numbers that name a thing rather than measure it take neither separators nor bars.
const LABEL_WORDS = /(^|[^a-z])(id|key|year|zip|postcode|code|phone|sku)$/;
// A column of floats is shown with the places it needs, if that is no more than this.
const PLAIN_PLACES = 6;
// Otherwise it is rounded, so that its middling value keeps this many digits.
const SIGNIFICANT = 4;
// The middling value is judged from this many.
const SAMPLED = 1000;

const toNumber = (text) => (text === "inf" ? Infinity : text === "-inf" ? -Infinity : Number(text));

function grouped(text) {
  return text.replace(/\d+/, (whole) => whole.replace(/\B(?=(\d{3})+$)/g, ","));
}

function placesOf(text) {
  if (text.includes("e")) return Infinity;
  const point = text.indexOf(".");
  return point < 0 || text.endsWith(".0") ? 0 : text.length - point - 1;
}

function floatPlaces(cells) {
  const needed = cells.reduce((most, text) => (text === null ? most : Math.max(most, placesOf(text))), 0);
  if (needed <= PLAIN_PLACES) return needed;
  const step = Math.ceil(cells.length / SAMPLED);
  const sizes = cells.filter((_, row) => row % step === 0).map((text) => Math.abs(Number(text)));
  const sorted = Float64Array.from(sizes.filter((size) => size > 0)).sort();
  const middle = sorted[sorted.length >> 1] ?? 1;
  return Math.min(Math.max(SIGNIFICANT - 1 - Math.floor(Math.log10(middle)), 2), PLAIN_PLACES);
}

class NumberColumn {
  constructor({ name, type, cells }) {
    const words = name.replace(/([a-z])([A-Z])/g, "$1 $2").toLowerCase();
    this.isLabel = type === "int64" && LABEL_WORDS.test(words);
    this.places = type === "float64" ? floatPlaces(cells) : null;
    this.low = this.high = 0;
    for (const text of cells) {
      const value = Number(text);
      if (value < this.low) this.low = value;
      if (value > this.high) this.high = value;
    }
  }

  /** The text to show, and whether it stands for another number than the cell's. */
  show(text) {
    if (this.places === null) return [this.isLabel ? text : grouped(text), false];
    const value = toNumber(text);
    if (!Number.isFinite(value)) return [value < 0 ? "-∞" : "∞", false];
    let shown = value.toFixed(this.places);
    if (Math.abs(value) >= 1e15 || (Number(shown) === 0 && value !== 0)) shown = value.toExponential(SIGNIFICANT - 1);
    else if (placesOf(text) <= this.places) shown = this.places ? text.padEnd(shown.length, "0") : shown;
    return [grouped(shown), Number(shown) !== value];
  }

  /** Where a bar starts and ends, from 0 to 1. All of a column's bars start at its zero. */
  bar(text) {
    if (this.isLabel || this.low === this.high) return null;
    // Halved, so that the span of the largest floats is still finite.
    const place = (value) => (value / 2 - this.low / 2) / (this.high / 2 - this.low / 2);
    const end = place(Math.min(Math.max(toNumber(text), this.low), this.high));
    return [Math.min(place(0), end), Math.max(place(0), end)];
  }
}
