// The theme's colours, and how series stay apart once the palette has run out.

const DASHES = [[], [7, 4], [2, 3], [10, 3, 2, 3], [14, 6]];
// One stroke or two across an 8 px tile, as x1, y1, x2, y2.
const HATCHES = [
  [],
  [[0, 8, 8, 0]],
  [[0, 4, 8, 4]],
  [[0, 0, 8, 8]],
  [
    [4, 0, 4, 8],
    [0, 4, 8, 4],
  ],
];

function applyTheme(name) {
  document.documentElement.dataset.theme = name;
  const style = getComputedStyle(document.documentElement);
  const read = (property) => style.getPropertyValue(`--${property}`).trim();
  const colours = Object.fromEntries(["paper", "ink", "muted", "grid", "axis"].map((key) => [key, read(key)]));
  return { ...colours, palette: read("palette").split(/\s+/) };
}

const colourOf = (index, theme) => theme.palette[index % theme.palette.length];
const roundOf = (index, theme) => Math.floor(index / theme.palette.length);
const dashOf = (index, theme) => DASHES[roundOf(index, theme) % DASHES.length];

function fillOf(index, theme) {
  const hatch = HATCHES[roundOf(index, theme) % HATCHES.length];
  if (!hatch.length) return colourOf(index, theme);
  const pen = Object.assign(document.createElement("canvas"), { width: 8, height: 8 }).getContext("2d");
  pen.fillStyle = colourOf(index, theme);
  pen.fillRect(0, 0, 8, 8);
  for (const [x1, y1, x2, y2] of hatch) {
    pen.moveTo(x1, y1);
    pen.lineTo(x2, y2);
  }
  Object.assign(pen, { strokeStyle: theme.paper, lineWidth: 1.5, lineCap: "square" }).stroke();
  return pen.createPattern(pen.canvas, "repeat");
}

/** Black or white, whichever has more contrast with a #rrggbb colour. */
function inkOn(colour) {
  const [red, green, blue] = [1, 3, 5].map((at) => (parseInt(colour.slice(at, at + 2), 16) / 255) ** 2.2);
  return 0.2126 * red + 0.7152 * green + 0.0722 * blue > 0.2 ? "#000000" : "#ffffff";
}
