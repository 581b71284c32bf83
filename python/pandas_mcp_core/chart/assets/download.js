// Saves the chart as a PNG that stands alone: with its title, its notes and an opaque background.

const MARGIN = 24;

function downloadPng(chart, title, notes, theme) {
  const titleFont = `bold 20px ${FONT_FAMILY}`;
  const titleLines = wrap(title, chart.width, 4, titleFont);
  const noteLines = notes ? wrap(notes, chart.width, 6) : [];
  const top = MARGIN + titleLines.length * 26 + 10;
  const bottom = top + chart.height + 8;
  const ratio = chart.currentDevicePixelRatio;
  const picture = element("canvas", {
    width: (chart.width + 2 * MARGIN) * ratio,
    height: (bottom + noteLines.length * LINE_HEIGHT + MARGIN) * ratio,
  });
  const pen = picture.getContext("2d");
  pen.fillStyle = theme.paper;
  pen.fillRect(0, 0, picture.width, picture.height);
  pen.scale(ratio, ratio);
  pen.drawImage(chart.canvas, MARGIN, top, chart.width, chart.height);
  Object.assign(pen, { textBaseline: "top", font: titleFont, fillStyle: theme.ink });
  titleLines.forEach((line, at) => pen.fillText(line, MARGIN, MARGIN + at * 26));
  Object.assign(pen, { font: FONT, fillStyle: theme.muted });
  noteLines.forEach((line, at) => pen.fillText(line, MARGIN, bottom + at * LINE_HEIGHT));
  const name =
    title
      .match(/[\p{L}\p{M}\p{N}]+/gu)
      ?.join("_")
      .slice(0, 80) ?? "chart";
  element("a", { href: picture.toDataURL("image/png"), download: `${name}.png` }).click();
}
