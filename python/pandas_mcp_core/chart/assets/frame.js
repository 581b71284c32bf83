// What all chart types share: size, legend, tooltip, data labels and zoom.

const NARROW = 560;
const LEGEND_ROW = 22;
// A legend entry's swatch and the space around it.
const LEGEND_SWATCH = 44;

/** Once any value reaches a million, the thousands are written short as well. */
const compactFromFor = ({ low, high }) => (Math.max(-low, high) >= 1e6 ? 1e3 : 1e6);

const plotHeight = (width) => clamp(width * 0.46, 280, 460);

/** The legend's options, the `fit` that shortens a name for it, and the room that it needs. */
function legendFor(names, { view, theme }, width, automatic) {
  const position = view.legend_position === "auto" ? automatic : view.legend_position;
  const beside = position === "left" || position === "right";
  const nameWidth = beside ? width * 0.36 - LEGEND_SWATCH : Math.min(width - 2 * LEGEND_SWATCH, 380);
  const fit = (name, suffix = "") => shorten(name, Math.max(nameWidth - textWidth(suffix), 30)) + suffix;
  let rows = 0;
  let used = Infinity;
  for (const name of names) {
    const entry = Math.min(textWidth(name), nameWidth) + LEGEND_SWATCH;
    if (beside || used + entry > width) [rows, used] = [rows + 1, 0];
    used += entry;
  }
  const needed = position === "none" ? 0 : rows * LEGEND_ROW + 16;
  return {
    fit,
    beside,
    around: (height) => (beside ? Math.max(height, needed + 90) : height + needed),
    options: {
      display: position !== "none",
      position: position === "none" ? "top" : position,
      align: beside ? "center" : "start",
      maxHeight: beside ? undefined : needed + LEGEND_ROW,
      labels: { color: theme.ink, boxWidth: 12, boxHeight: 12, padding: 10 },
    },
  };
}

function baseOptions({ theme }) {
  return {
    responsive: false,
    animation: false,
    plugins: {
      tooltip: {
        backgroundColor: theme.ink,
        titleColor: theme.paper,
        bodyColor: theme.paper,
        multiKeyBackground: theme.paper,
        padding: 10,
        boxPadding: 4,
      },
    },
  };
}

// A tooltip that lists more series than this would run off the canvas.
const TOOLTIP_SERIES = 10;

/**
 * The options of a chart with a label axis, which runs `along` x or y, and a value axis.
 * `pointsDown(values, at)` says which data labels go on the low side of their value.
 */
function axisChartOptions(scene, legend, along, width, { compactFrom, pointsDown }) {
  const { x, series, view, theme } = scene;
  const options = baseOptions(scene);
  const together = series.filter((one) => !one.hidden).length <= TOOLTIP_SERIES;
  options.indexAxis = along;
  options.interaction = together
    ? { mode: "index", axis: along, intersect: false }
    : { mode: "nearest", intersect: false };
  options.layout = { padding: { top: 4, right: 12 } };
  // An empty box, to keep the legend off the plot.
  options.plugins.subtitle = { display: true, text: "", weight: 0, padding: 0, font: { size: 8 } };
  options.plugins.legend = { ...legend.options, onClick: (_, item) => scene.toggleSeries(item.datasetIndex) };
  options.plugins.tooltip.filter = (item) => series[item.datasetIndex].values[item.dataIndex] !== null;
  options.plugins.tooltip.callbacks = {
    title: ([item]) => (item ? wrap(x.labels[item.dataIndex], width * 0.45, 6, `bold ${FONT}`) : ""),
    label({ datasetIndex, dataIndex }) {
      const { name, values } = series[datasetIndex];
      return `${shorten(name, width * 0.3)}: ${exactNumber(values[dataIndex])}`;
    },
  };
  const valueAt = ({ datasetIndex, dataIndex }) => series[datasetIndex].values[dataIndex];
  const inView = (context) => {
    const { min, max } = context.chart.scales[along];
    const position = x.positions?.[context.dataIndex] ?? context.dataIndex;
    return position >= min && position <= max && valueAt(context) >= (view.yaxis_min ?? -Infinity);
  };
  const down = ({ datasetIndex, dataIndex }) => pointsDown(series[datasetIndex].values, dataIndex);
  options.plugins.datalabels = view.data_labels && {
    display: (context) => valueAt(context) !== null && inView(context) && "auto",
    formatter: (_, context) => (valueAt(context) === null ? null : shortNumber(valueAt(context), compactFrom)),
    anchor: (context) => (down(context) ? "start" : "end"),
    align: (context) => (along === "x" ? ["top", "bottom"] : ["right", "left"])[Number(down(context))],
    color: theme.ink,
    textStrokeColor: theme.paper,
    textStrokeWidth: 3,
    font: { size: 11 },
    padding: 1,
    offset: 3,
  };
  options.plugins.zoom = {
    limits: { [along]: { min: "original", max: "original", minRange: x.positions ? undefined : 1 } },
    pan: { enabled: true, mode: along },
    zoom: {
      mode: along,
      // A plain wheel keeps scrolling the page.
      wheel: { enabled: true, modifierKey: "ctrl" },
      pinch: { enabled: true },
      onZoom: ({ chart }) => chart.canvas.classList.toggle("zoomed", chart.isZoomedOrPanned()),
    },
  };
  return options;
}
