// Axes. Labels are never rotated: they wrap, and when even that is too tight some are left out.

const LABEL_GAP = 12;
// Labels wrap down to this width before any is left out.
const WRAP_WIDTH = 96;
// Enough labels to find the widest, without measuring a hundred thousand.
const MEASURED_LABELS = 400;

function axisTitle(text, length, theme) {
  const font = `600 ${FONT}`;
  return { display: Boolean(text), text: shorten(text, length * 0.7, font), color: theme.muted, font: { weight: 600 } };
}

function baseAxis(title, length, theme) {
  return {
    title: axisTitle(title, length, theme),
    grid: { display: false },
    border: { color: theme.grid },
    ticks: { color: theme.muted, maxRotation: 0 },
  };
}

function valueAxis({ y, view, theme }, length, fromZero, compactFrom = 1e6) {
  const axis = baseAxis(y.title, length, theme);
  return {
    ...axis,
    type: "linear",
    beginAtZero: fromZero,
    min: view.yaxis_min ?? undefined,
    grace: view.data_labels ? "12%" : 0,
    border: { display: false },
    grid: { drawTicks: false, color: ({ tick }) => (tick?.value === 0 ? theme.axis : theme.grid) },
    ticks: {
      ...axis.ticks,
      padding: 8,
      // Skipping could take away the zero.
      autoSkip: false,
      precision: y.whole ? 0 : undefined,
      maxTicksLimit: clamp(Math.round(length / 50) + 1, 3, 10),
      callback(value, _, ticks) {
        const step = ticks.length > 1 ? ticks.at(-1).value - ticks.at(-2).value : value;
        const round = step >= compactFrom / 100 && Math.max(-y.low, y.high) >= compactFrom;
        return formatNumber(value, 14, round ? "compact" : "standard");
      },
    },
  };
}

/** The narrowest slot in which the labels can stand side by side, on up to three lines. */
function slotWidth(labels) {
  const stride = Math.ceil(labels.length / MEASURED_LABELS);
  const needed = (label) =>
    Math.max(
      textWidth(label) / 2.2,
      largest(label.split(/\s+/), (word) => textWidth(word)),
    );
  return (
    largest(
      labels.filter((_, at) => at % stride === 0),
      needed,
    ) + LABEL_GAP
  );
}

function categoryAxis({ x, theme }, length, { upright = false, labelWidth } = {}) {
  const axis = baseAxis(x.title, length, theme);
  const least = upright ? LINE_HEIGHT : Math.min(slotWidth(x.labels), WRAP_WIDTH + LABEL_GAP);
  let slot, stride;
  return {
    ...axis,
    type: "category",
    labels: x.labels,
    offset: true,
    // Once labels are left out, a mark shows which value each of the others belongs to.
    grid: {
      offset: false,
      drawOnChartArea: false,
      tickLength: 5,
      tickColor: () => (stride > 1 ? theme.axis : "transparent"),
    },
    afterBuildTicks(scale) {
      const each = (upright ? scale.maxHeight : scale.maxWidth) / scale.ticks.length;
      stride = each >= least ? 1 : Math.ceil((least + (upright ? 0 : LABEL_GAP)) / each);
      slot = Math.min(each * stride, stride > 1 ? least + LABEL_GAP : Infinity);
      scale.ticks = scale.ticks.filter((_, at) => at % stride === 0);
    },
    ticks: {
      ...axis.ticks,
      color: theme.ink,
      padding: 4,
      autoSkip: false,
      callback(at) {
        if (upright) return wrap(x.labels[at], labelWidth, clamp(Math.floor(slot / (LINE_HEIGHT + 2)), 1, 3));
        return wrap(x.labels[at], slot - LABEL_GAP + 1, 5);
      },
    },
  };
}

/** Dates or numbers, each at its true distance from the next. */
function positionAxis({ x, theme }, length) {
  const axis = { ...baseAxis(x.title, length, theme), type: "linear", min: x.positions[0], max: x.positions.at(-1) };
  axis.grid = { drawOnChartArea: false, tickLength: 5, tickColor: theme.axis };
  const room = (scale) => Math.max(3, Math.floor(scale.maxWidth / 76));
  if (x.kind === "time") {
    const finest = x.positions.every((time) => time % DAY === 0) ? DAY : 1;
    axis.afterBuildTicks = (scale) => (scale.ticks = dateTicks(scale.min, scale.max, room(scale), finest));
    Object.assign(axis.ticks, { padding: 4, callback: (_, at, ticks) => ticks[at].label });
  } else {
    Object.assign(axis.ticks, {
      includeBounds: false,
      precision: x.positions.every(Number.isInteger) ? 0 : undefined,
      // Four digits may be a year, which takes no separator.
      callback: (value) => (Math.abs(value) < 1e4 ? exactNumber(value).replace(",", "") : exactNumber(value)),
    });
  }
  return axis;
}
