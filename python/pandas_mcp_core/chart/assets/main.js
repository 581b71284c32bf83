// Holds the page's state and draws the chart afresh whenever it changes.
//
// A chart type is `{defaults(description), draw(scene, room)}`. The scene is the description without the hidden
// categories, plus the controls' values and the theme; `draw` answers with a size and a Chart.js configuration.

const CHART_TYPES = { bar: barChart, line: lineChart, pie: pieChart };
const COMMON_DEFAULTS = { width_scale: 100, height_scale: 100, scale: 100 };
// Fits between the margins of A4 and of Letter.
const PRINT_WIDTH = 700;

const byId = (id) => document.getElementById(id);
const description = JSON.parse(byId("description").textContent);
const controls = JSON.parse(byId("control-list").textContent).filter(({ charts }) => charts.includes(description.type));
const chartType = CHART_TYPES[description.type];
const stage = byId("stage");
const systemDark = matchMedia("(prefers-color-scheme: dark)");

let view, hiddenSeries, hiddenCategories, chart, theme, drawnRoom;
let printing = false;

function currentScene() {
  const rows = [...description.x.labels.keys()].filter((at) => !hiddenCategories.has(at));
  const pick = (values) => rows.map((at) => values[at]);
  const series = description.series.map(({ name, values }, at) => ({
    name,
    values: pick(values),
    hidden: hiddenSeries.has(at),
  }));
  const values = series.flatMap((one) => (one.hidden ? [] : one.values)).filter((value) => value !== null);
  const [low, high] = values.length ? [-largest(values, (value) => -value), largest(values, (value) => value)] : [0, 0];
  const positions = description.x.positions && pick(description.x.positions);
  const tooHigh = view.yaxis_min !== null && view.yaxis_min >= high;
  byId("yaxis_min")?.setCustomValidity(tooHigh ? "Must be below the largest value" : "");
  return {
    ...description,
    x: {
      ...description.x,
      labels: pick(description.x.labels),
      // A single position spans no axis.
      positions: positions?.[0] < positions?.at(-1) ? positions : undefined,
      rows,
      count: description.x.labels.length,
    },
    y: { ...description.y, low, high, whole: values.every(Number.isInteger) },
    series,
    view: tooHigh ? { ...view, yaxis_min: null } : view,
    theme,
    toggleSeries: (at) => byId("series").querySelectorAll("input")[at].click(),
  };
}

/** Says what the picture leaves out, which a printed or saved copy could not otherwise show. */
function notesOn({ view: { yaxis_min: start }, y }) {
  const cuts = start !== null && (start > y.low || (description.type === "bar" && start > 0));
  return [
    hiddenCategories.size && `${counted(hiddenCategories.size, "category is", "categories are")} hidden.`,
    cuts && `The value axis starts at ${exactNumber(start)}.`,
  ];
}

function draw({ keepZoom = true } = {}) {
  const along = chart?.options.indexAxis;
  const zoomed = keepZoom &&
    chart?.isZoomedOrPanned() && { min: chart.scales[along].min, max: chart.scales[along].max };
  const wanted = view.theme === "auto" ? (systemDark.matches ? "dark" : "light") : view.theme;
  theme = applyTheme(printing ? "light" : wanted);
  drawnRoom = printing ? PRINT_WIDTH : Math.max(stage.clientWidth, 200);
  const scene = currentScene();
  const { width, height, config, note } = chartType.draw(scene, drawnRoom);
  // Twice the pixels keeps a print or a PNG sharp; a very tall chart cannot afford them.
  config.options.devicePixelRatio = Math.min(Math.max(devicePixelRatio, 2), 16000 / height);
  chart?.destroy();
  const canvas = Object.assign(stage.firstElementChild, { width, height, className: zoomed ? "zoomed" : "" });
  chart = new Chart(canvas, { ...config, plugins: config.options.plugins.datalabels ? [ChartDataLabels] : [] });
  if (zoomed) chart.zoomScale(chart.options.indexAxis, zoomed);
  byId("notes").textContent = [note, ...notesOn(scene)].filter(Boolean).join(" ");
}

function reset() {
  const firstChoices = Object.fromEntries(controls.map(({ name, choices }) => [name, choices?.[0] ?? null]));
  view = {
    yaxis_min: null,
    ...firstChoices,
    ...COMMON_DEFAULTS,
    ...chartType.defaults(description),
    ...description.view,
  };
  hiddenSeries = new Set(description.hidden_series);
  hiddenCategories = new Set(description.hidden_categories);
  showControls(controls, view, () => draw());
  showFilter(
    "series",
    description.series.map(({ name }) => name),
    hiddenSeries,
    () => draw(),
  );
  showFilter("categories", description.x.labels, hiddenCategories, () => draw({ keepZoom: false }));
  draw({ keepZoom: false });
}

/** A chart without axes has nothing to narrow down, so it grows instead. */
function zoomBy(direction) {
  const scale = byId("scale");
  if (!scale) return chart.zoom(direction > 0 ? 1.3 : 0.57);
  scale.valueAsNumber += 20 * direction;
  scale.dispatchEvent(new Event("input"));
}

function drawFor(paper) {
  printing = paper;
  draw();
}

Object.assign(Chart.defaults.font, { family: FONT_FAMILY, size: FONT_SIZE });
reset();
byId("reset").addEventListener("click", reset);
byId("zoom-in").addEventListener("click", () => zoomBy(1));
byId("zoom-out").addEventListener("click", () => zoomBy(-1));
byId("download").addEventListener("click", () =>
  downloadPng(chart, description.title, byId("notes").textContent, theme),
);
byId("data").addEventListener("toggle", () => showTable(description), { once: true });
systemDark.addEventListener("change", () => draw());
addEventListener("beforeprint", () => drawFor(true));
addEventListener("afterprint", () => drawFor(false));
addEventListener("resize", () => printing || stage.clientWidth === drawnRoom || draw());
