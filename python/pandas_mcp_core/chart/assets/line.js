// Line charts. A missing value breaks the line.

const POINT_SHAPES = { circle: "circle", square: "rect", triangle: "triangle", diamond: "rectRot" };
// A value between two gaps has no line to show it, so it always gets a point.
const LONE_POINT = 2.5;

const lineChart = {
  defaults: ({ x, series }) => ({
    line_width: x.labels.length > 2000 ? 1 : x.labels.length > 60 || series.length > 8 ? 1.5 : 2.5,
    point_size: x.labels.length > 60 || x.labels.length * series.length > 160 ? 0 : 3.5,
    data_labels: x.labels.length === 1,
  }),

  draw(scene, room) {
    const { x, series, view, theme } = scene;
    const width = (room * view.width_scale) / 100;
    const legend = legendFor(
      series.map((one) => one.name),
      scene,
      width,
      series.length > 1 ? "top" : "none",
    );
    const plot = (plotHeight(room) * view.height_scale) / 100;
    const options = axisChartOptions(scene, legend, "x", width, {
      compactFrom: compactFromFor(scene.y),
      // In a valley, the line would cross a label above it.
      pointsDown: (values, at) => values[at] < Math.min(values[at - 1] ?? -Infinity, values[at + 1] ?? -Infinity),
    });
    options.scales = { x: (x.positions ? positionAxis : categoryAxis)(scene, width), y: valueAxis(scene, plot, false) };
    if (view.data_labels) options.layout.padding.right = 24;
    // A stretch of the line itself, so that its dashes show.
    Object.assign(options.plugins.legend.labels, {
      usePointStyle: true,
      pointStyleWidth: 24,
      generateLabels: (chart) =>
        chart.data.datasets.map(({ label, borderColor, borderDash, hidden }, datasetIndex) => ({
          text: label,
          fontColor: theme.ink,
          pointStyle: "line",
          strokeStyle: borderColor,
          lineWidth: 3,
          lineDash: borderDash,
          hidden,
          datasetIndex,
        })),
    });
    const overhang = Math.max(view.point_size, LONE_POINT) + 2;
    const shapes = Object.values(POINT_SHAPES);
    const datasets = series.map(({ name, values, hidden }, at) => {
      const lone = (index) => (values[index - 1] ?? null) === null && (values[index + 1] ?? null) === null;
      return {
        label: legend.fit(name),
        data: x.positions ? values.map((y, index) => ({ x: x.positions[index], y })) : values,
        hidden,
        // Points at the edge are drawn whole.
        clip: { left: overhang, right: overhang, top: overhang, bottom: view.yaxis_min === null ? overhang : 0 },
        borderColor: colourOf(at, theme),
        backgroundColor: colourOf(at, theme),
        borderWidth: view.line_width,
        borderDash: dashOf(at, theme),
        borderJoinStyle: "round",
        // Unlike a spline, a monotone curve invents no peak between two values.
        cubicInterpolationMode: view.line_style === "smooth" ? "monotone" : "default",
        stepped: view.line_style === "stepped",
        pointStyle: POINT_SHAPES[view.point_style] ?? shapes[at % shapes.length],
        pointRadius:
          view.point_size ||
          (values.includes(null) || lone(0) ? values.map((_, index) => lone(index) * LONE_POINT) : 0),
        pointHoverRadius: view.point_size + 3,
        pointBorderColor: view.border_color ?? colourOf(at, theme),
        pointBorderWidth: 1.5,
      };
    });
    return { width, height: legend.around(plot), config: { type: "line", data: { datasets }, options } };
  },
};
