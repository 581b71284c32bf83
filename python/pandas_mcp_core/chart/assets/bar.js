// Bar charts. They lie down when the category names would not fit below the bars.

// Beyond this, a row for each category makes a page that nobody scrolls through.
const MAX_ROWS = 300;
// Browsers refuse much larger canvases, once the height scale and a sharp screen have multiplied this.
const MAX_HEIGHT = 6000;
// About what the value axis and its title take from the width.
const AXIS_ROOM = 80;

function liesDown({ x, view }, width, crowded) {
  if (view.orientation !== "auto") return view.orientation === "horizontal";
  // Dates and numbers read from left to right, and a reader can fill in the labels that are left out.
  const sequence = x.kind !== "category" || x.labels.every((label) => /^\d[\d\s./:QWT-]*$/.test(label));
  return (
    !sequence && x.labels.length <= MAX_ROWS && (crowded || slotWidth(x.labels) * x.labels.length > width - AXIS_ROOM)
  );
}

const barChart = {
  defaults: ({ x, series }) => ({ bar_width: 75, border_width: 1, data_labels: x.labels.length * series.length <= 30 }),

  draw(scene, room) {
    const { x, y, series, view, theme } = scene;
    const width = (room * view.width_scale) / 100;
    const shown = series.filter((one) => !one.hidden).length;
    const labelLength = (from) => largest([y.low, y.high], (value) => textWidth(shortNumber(value, from)));
    const perBar = ((width - AXIS_ROOM) / (x.labels.length * shown)) * (shown > 1 ? view.bar_width / 100 : 1);
    const compactFrom = labelLength(1e6) > perBar || width < NARROW ? 1e4 : compactFromFor(y);
    const lying = liesDown(scene, width, view.data_labels && labelLength(compactFrom) > perBar);
    const legend = legendFor(
      series.map((one) => one.name),
      scene,
      width,
      series.length > 1 ? "top" : "none",
    );
    const labelWidth = Math.min(width * 0.4, 300, largest(x.labels, (label) => textWidth(label)) + 1);
    let plot = plotHeight(room);
    if (lying) {
      const lines = x.labels.length > 40 ? 1 : largest(x.labels, (label) => wrap(label, labelWidth, 3).length);
      const row = Math.max(
        lines * LINE_HEIGHT + (x.labels.length > 40 ? 4 : 12),
        shown * (view.data_labels ? 20 : 10) + 6,
      );
      plot = clamp(row * x.labels.length + 70, 220, MAX_HEIGHT);
    }
    const height = legend.around((plot * view.height_scale) / 100);
    const options = axisChartOptions(scene, legend, lying ? "y" : "x", width, {
      compactFrom,
      pointsDown: (values, at) => values[at] < 0,
    });
    const length = lying ? width - labelWidth - 30 : plot - 70;
    options.scales = lying
      ? {
          y: categoryAxis(scene, height, { upright: true, labelWidth }),
          x: valueAxis(scene, length * 0.7, true, width < NARROW ? 1e4 : 1e6),
        }
      : { x: categoryAxis(scene, width), y: valueAxis(scene, plot, true) };
    if (lying) {
      // The reader of a tall chart starts at the top.
      options.scales.x.position = plot > 700 ? "top" : "bottom";
      options.scales.y.title.display = false;
    }
    if (view.data_labels) {
      const label = (lying ? labelLength(compactFrom) : LINE_HEIGHT) + 6;
      keepRoomForLabels(options.scales[lying ? "x" : "y"], y, Math.min(label / length, 0.35));
    }
    // A few bars would otherwise be as wide as doors.
    const spread = lying ? 1 : Math.min(1, (160 * shown * x.labels.length) / width);
    const datasets = series.map((one, at) => ({
      label: legend.fit(one.name),
      data: one.values,
      hidden: one.hidden,
      backgroundColor: fillOf(at, theme),
      borderColor: view.border_color ?? colourOf(at, theme),
      borderWidth: view.border_width,
      categoryPercentage: (spread * view.bar_width) / 100,
      barPercentage: shown > 1 ? 0.92 : 1,
    }));
    return { width, height, config: { type: "bar", data: { labels: x.labels, datasets }, options } };
  },
};

/** Ends the value axis just past the longest bars, leaving a `share` of its length there for their labels. */
function keepRoomForLabels(axis, { low, high }, share) {
  const [from, to] = [axis.min ?? Math.min(low, 0), Math.max(high, 0)];
  if (from === to) return;
  const [before, after] = [low < 0 && axis.min === undefined, high > 0].map((needed) => (needed ? share : 0));
  const span = (to - from) / (1 - before - after);
  axis.grace = 0;
  axis.afterBuildTicks = (scale) => {
    Object.assign(scale, { min: from - span * before, max: to + span * after });
    scale.ticks = scale.ticks.filter(({ value }) => value >= scale.min && value <= scale.max);
  };
}
