// Ticks on round dates and times. Times are milliseconds read as UTC, so the reader's time zone shifts nothing.

const SECOND = 1000;
const MINUTE = 60 * SECOND;
const HOUR = 60 * MINUTE;
const DAY = 24 * HOUR;
const MONTH = 30.44 * DAY;
const FIRST_MONDAY = 4 * DAY;
const CLOCK_STEPS = [
  ...[1, 2, 5, 10, 20, 50, 100, 200, 500],
  ...[1, 2, 5, 15, 30].map((count) => count * SECOND),
  ...[1, 2, 5, 15, 30].map((count) => count * MINUTE),
  ...[1, 2, 3, 6, 12].map((count) => count * HOUR),
  ...[1, 2, 7, 14].map((count) => count * DAY),
];
const MONTH_STEPS = [1, 2, 3, 6, ...[1, 2, 5, 10, 20, 50, 100, 200, 500, 1000, 5000].map((years) => years * 12)];
const MONTH_NAMES = "Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec".split(" ");

const yearOf = (date) => `${date.getUTCFullYear()}`;
const monthOf = (date) => MONTH_NAMES[date.getUTCMonth()];
const dayOf = (date) => `${date.getUTCDate()} ${monthOf(date)}`;

/** Each tick names its own unit; the larger one goes below, only where it changes. */
function labelTicks(times, own, larger) {
  let previous;
  return times.map((value) => {
    const date = new Date(value);
    const context = larger?.(date);
    const label = context === previous ? own(date) : [own(date), context];
    previous = context;
    return { value, label };
  });
}

/** About `count` ticks or fewer, none closer than `finest`. */
function dateTicks(min, max, count, finest) {
  const wanted = Math.max((max - min) / count, finest);
  const times = [];
  const step = CLOCK_STEPS.find((candidate) => candidate >= wanted);
  if (step) {
    const origin = step >= 7 * DAY ? FIRST_MONDAY : 0;
    for (let time = Math.ceil((min - origin) / step) * step + origin; time <= max; time += step) times.push(time);
    if (step >= DAY) return labelTicks(times, dayOf, yearOf);
    const end = step >= MINUTE ? 16 : step >= SECOND ? 19 : 23;
    return labelTicks(
      times,
      (date) => date.toISOString().slice(11, end),
      (date) => `${dayOf(date)} ${yearOf(date)}`,
    );
  }
  const months = MONTH_STEPS.find((candidate) => candidate * MONTH >= wanted) ?? MONTH_STEPS.at(-1);
  const startOf = (month) => new Date(0).setUTCFullYear(0, month, 1);
  for (
    let month = Math.floor((new Date(min).getUTCFullYear() * 12) / months) * months;
    startOf(month) <= max;
    month += months
  ) {
    if (startOf(month) >= min) times.push(startOf(month));
  }
  return months >= 12 ? labelTicks(times, yearOf) : labelTicks(times, monthOf, yearOf);
}
