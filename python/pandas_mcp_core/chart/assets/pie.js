// Pie charts. The legend carries each slice's figure, so a sliver needs no label of its own.

// The length of arc, in pixels, that a label needs.
const LABEL_ARC = 50;

/** The slices to draw. Past `max_slices`, the largest keep their own and the rest become one. */
function slicesOf({ x, series, max_slices: most, theme }) {
  const all = x.labels
    .map((name, at) => ({ name, value: series[0].values[at], colour: x.rows[at] }))
    .filter(({ value }) => value !== null);
  // While a colour of its own exists for each category, it keeps it when others are hidden.
  if (x.count <= most) return all;
  const folds = all.length > most;
  if (folds) all.sort((one, other) => other.value - one.value);
  const kept = (folds ? all.slice(0, theme.palette.length - 1) : all).map((slice, at) => ({ ...slice, colour: at }));
  if (!folds) return kept;
  const rest = all.slice(kept.length);
  const value = rest.reduce((sum, slice) => sum + slice.value, 0);
  return [...kept, { name: `Other (${counted(rest.length, "category", "categories")})`, value, colour: kept.length }];
}

const pieChart = {
  defaults: () => ({ cutout: 0, border_width: 2, data_labels: true }),

  draw(scene, room) {
    const { series, view, theme } = scene;
    const slices = slicesOf(scene);
    const total = slices.reduce((sum, slice) => sum + slice.value, 0);
    const shareOf = (value) => (total ? value / total : 0);
    const figure = (value) => (view.show_as === "value" ? shortNumber(value) : percentage(shareOf(value)));
    const diameter = (Math.min(room - 16, 420) * view.scale) / 100;
    const width = Math.max(Math.min(room, diameter + 400), diameter + 16);
    const entries = slices.map(({ name, value }) => `${name}  ${figure(value)}`);
    const legend = legendFor(entries, scene, width, room < NARROW ? "bottom" : "right");
    const options = { ...baseOptions(scene), cutout: `${view.cutout}%`, layout: { padding: 8 } };
    options.plugins.legend = { ...legend.options, onClick: null };
    options.plugins.tooltip.callbacks = {
      title: ([item]) => wrap(slices[item.dataIndex].name, width * 0.45, 6, `bold ${FONT}`),
      label: ({ raw }) => `${exactNumber(raw)} (${percentage(shareOf(raw))})`,
    };
    // Slices are widest at the rim, so labels move out from the middle as far as the ring allows.
    const outward = (diameter / 4) * (1 - view.cutout / 100) - LABEL_ARC - 10;
    const hatched = ({ dataIndex }) => roundOf(slices[dataIndex].colour, theme) > 0;
    const colourAt = ({ dataIndex }) => colourOf(slices[dataIndex].colour, theme);
    options.plugins.datalabels = view.data_labels && {
      display: ({ dataIndex }) => shareOf(slices[dataIndex].value) * Math.PI * diameter >= LABEL_ARC && "auto",
      formatter: figure,
      align: outward > 0 && slices.length > 1 ? "end" : "center",
      offset: outward,
      color: (context) => inkOn(colourAt(context)),
      backgroundColor: (context) => (hatched(context) || view.cutout > 75 ? colourAt(context) : null),
      borderRadius: 3,
      padding: 2,
      font: { weight: 600 },
    };
    const dataset = {
      data: slices.map((slice) => slice.value),
      backgroundColor: slices.map((slice) => fillOf(slice.colour, theme)),
      borderColor: view.border_color ?? theme.paper,
      borderWidth: slices.length > 1 || view.border_color ? view.border_width : 0,
      borderJoinStyle: "round",
    };
    const labels = slices.map(({ name, value }) => legend.fit(name, `  ${figure(value)}`));
    return {
      width,
      height: legend.around(diameter + 16),
      note: `${series[0].name}: ${exactNumber(Number(total.toPrecision(13)))} in total.`,
      config: { type: "pie", data: { labels, datasets: [dataset] }, options },
    };
  },
};
