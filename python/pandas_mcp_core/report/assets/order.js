// Sorting and searching, over all rows. Both work on row numbers and leave the cells where they are.

const MOMENT = /^([+-]?\d+)-(\d\d)-(\d\d)(?: (\d\d:\d\d:\d\d)[.\d]*([+-][\d:]+)?)?$/;
const collator = new Intl.Collator(undefined, { numeric: true });

/** Of `[-]hours:minutes[:seconds]`. */
function seconds(clock) {
  const [hours, minutes, rest = 0] = clock.split(":").map((part) => Math.abs(part));
  return (clock[0] === "-" ? -1 : 1) * (hours * 3600 + minutes * 60 + rest);
}

/** Whole seconds since 1970. */
function instant(text) {
  const [, year, month, day, clock, offset] = MOMENT.exec(text);
  const midnight = new Date(0).setUTCFullYear(Number(year), month - 1, Number(day)) / 1000;
  return midnight + (clock ? seconds(clock) : 0) - (offset ? seconds(offset) : 0);
}

const compare = (a, b) => (a < b ? -1 : a > b ? 1 : 0);
// All cells of such a column have the same number of places, so their digits alone compare exactly.
const byDigits = (a, b) => compare(BigInt(a.replace(/[.:]/g, "")), BigInt(b.replace(/[.:]/g, "")));

// For each type: a double to sort by, and what settles different cells whose doubles are equal.
const SORT_KEYS = {
  int64: [Number, byDigits],
  decimal: [Number, byDigits],
  float64: [toNumber, () => 0],
  date: [instant, compare],
  datetime: [instant, compare],
  time: [seconds, byDigits],
  duration: [seconds, byDigits],
};

function textKey(cells) {
  const distinct = [...new Set(cells)].filter((text) => text !== null).sort(collator.compare);
  const ranks = new Map(distinct.map((text, rank) => [text, rank]));
  return [(text) => ranks.get(text), compare];
}

/** Equal cells keep their order, and missing ones come last either way. `direction` is 1 or -1. */
function sortedRows(column, direction) {
  const { cells } = column;
  if (!column.keys) {
    const [key, settle] = SORT_KEYS[column.type] ?? textKey(cells);
    column.keys = new Float64Array(cells.length).map((_, row) => (cells[row] === null ? 0 : key(cells[row])));
    column.settle = settle;
  }
  const { keys, settle } = column;
  const [present, missing] = [[], []];
  cells.forEach((text, row) => (text === null ? missing : present).push(row));
  const order = (a, b) => compare(keys[a], keys[b]) || (cells[a] === cells[b] ? 0 : settle(cells[a], cells[b]));
  return present.sort((a, b) => direction * order(a, b)).concat(missing);
}

/** The rows in which each word occurs in some cell, in any case. A number may be typed with its separators. */
function matchingRows(columns, rows, words) {
  for (const word of words.split(/\s+/).filter(Boolean)) {
    const pattern = new RegExp(word.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&").replace(/(?<=\d),(?=\d)/g, ",?"), "iu");
    rows = rows.filter((row) => columns.some(({ cells }) => cells[row] !== null && pattern.test(cells[row])));
  }
  return rows;
}
