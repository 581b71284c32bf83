// The table's elements. Whatever comes from the data enters the page through textContent or title alone.

// Longer text, or text of several lines, is folded until it is clicked.
const FOLDED_CHARS = 80;

function element(tag, className = "", text = "") {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.textContent = text;
  return made;
}

function headerRow(columns, onSort) {
  const row = element("tr");
  row.append(element("th", "position", "#"));
  for (const column of columns) {
    const button = element("button");
    button.append(element("span", "name", column.name));
    if (column.unit) button.append(element("span", "unit", column.unit));
    button.title = `${column.name} (${column.type})`;
    button.onclick = () => onSort(column);
    column.header = element("th", column.numbers ? "number" : "");
    column.header.scope = "col";
    column.header.append(button);
    row.append(column.header);
  }
  return row;
}

/** From here on columns may widen but not narrow, so that the table holds still as pages turn. */
function holdWidths(columns) {
  const widths = columns.map(({ header }) => header.getBoundingClientRect().width);
  columns.forEach(({ header }, at) => header.style.setProperty("--held", `${Math.floor(widths[at])}px`));
}

function numberCell(numbers, text, exact) {
  const [shown, isRounded] = exact ? [text, false] : numbers.show(text);
  const cell = element("td", "number", shown);
  if (isRounded) {
    cell.classList.add("rounded");
    cell.title = text;
  }
  const bar = numbers.bar(text);
  if (bar) {
    cell.classList.add("bar");
    cell.classList.toggle("negative", text[0] === "-");
    cell.style.setProperty("--from", bar[0]);
    cell.style.setProperty("--to", bar[1]);
  }
  return cell;
}

function textCell(text) {
  if (text.length <= FOLDED_CHARS && !text.includes("\n")) return element("td", "", text);
  const [cell, fold] = [element("td"), element("div", "fold", text)];
  fold.tabIndex = 0;
  fold.title = "Click to fold or unfold";
  // Selecting text ends in a click too.
  fold.onclick = () => getSelection().isCollapsed && fold.classList.toggle("open");
  fold.onkeydown = ({ key }) => key === "Enter" && fold.classList.toggle("open");
  cell.append(fold);
  return cell;
}

function bodyRow(columns, row, exact) {
  const line = element("tr");
  line.append(element("th", "position", grouped(String(row + 1))));
  for (const { cells, numbers } of columns) {
    const text = cells[row];
    if (text === null) line.append(element("td", numbers ? "missing number" : "missing"));
    else line.append(numbers ? numberCell(numbers, text, exact) : textCell(text));
  }
  return line;
}
