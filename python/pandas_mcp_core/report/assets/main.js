// Loads the rows, and ties the controls to the one page of them that is drawn.

const PAGE_SIZES = [10, 25, 50, 100, 500];
const USUAL_PAGE_SIZE = 50;
// A very wide table opens with fewer rows, so that a page has no more cells than this.
const PAGE_CELLS = 10_000;
const SEARCH_PAUSE_MS = 150;

const byId = (id) => document.getElementById(id);
const root = document.documentElement;
const count = (number) => grouped(String(number));

function loadColumns() {
  const blocks = [...document.querySelectorAll("script.rows")].map((block) => {
    block.remove();
    return JSON.parse(block.textContent);
  });
  return JSON.parse(byId("columns").textContent).map((column, at) => {
    column.cells = [].concat(...blocks.map((block) => block[at]));
    if (NUMERIC.includes(column.type)) column.numbers = new NumberColumn(column);
    return column;
  });
}

const columns = loadColumns();
const allRows = columns[0].cells.map((_, row) => row);
const view = { ordered: allRows, rows: allRows, column: null, direction: 0, page: 1, exact: false };

const pageSize = () => Number(byId("page-size").value);

function draw(page = view.page) {
  const { rows } = view;
  const pages = Math.max(Math.ceil(rows.length / pageSize()), 1);
  view.page = Math.min(Math.max(Math.trunc(page) || 1, 1), pages);
  const start = (view.page - 1) * pageSize();
  const shown = rows.slice(start, start + pageSize());
  byId("grid").tBodies[0].replaceChildren(...shown.map((row) => bodyRow(columns, row, view.exact)));

  const total = rows.length < allRows.length ? ` that match, out of ${count(allRows.length)}` : "";
  const range = `Rows ${count(start + 1)}–${count(start + shown.length)} of ${count(rows.length)}${total}.`;
  byId("range").textContent = shown.length ? range : "No rows.";
  byId("nothing").textContent = allRows.length ? "No row matches the search." : "The result has no rows.";
  byId("nothing").hidden = shown.length > 0;
  byId("rounded").hidden = !byId("grid").querySelector(".rounded");
  Object.assign(byId("page"), { value: view.page, max: pages });
  byId("page-count").textContent = `of ${count(pages)}`;
  byId("first").disabled = byId("previous").disabled = view.page === 1;
  byId("last").disabled = byId("next").disabled = view.page === pages;
}

function turnTo(page) {
  holdWidths(columns);
  draw(page);
  byId("sheet").scrollTop = 0;
}

function search() {
  view.rows = matchingRows(columns, view.ordered, byId("search").value);
  turnTo(1);
}

/** Ascending, descending, and then the result's own order. */
function sortBy(column) {
  view.column?.header.removeAttribute("aria-sort");
  view.direction = view.column !== column || view.direction === 0 ? 1 : view.direction === 1 ? -1 : 0;
  view.column = column;
  view.ordered = view.direction ? sortedRows(column, view.direction) : allRows;
  if (view.direction) column.header.setAttribute("aria-sort", view.direction > 0 ? "ascending" : "descending");
  search();
}

function setTheme(name) {
  root.dataset.theme = name;
  byId("theme").textContent = name === "dark" ? "Light" : "Dark";
}

let searchTimer, screenTheme;
byId("search").oninput = () => {
  clearTimeout(searchTimer);
  searchTimer = setTimeout(search, SEARCH_PAUSE_MS);
};
byId("digits").onclick = () => {
  view.exact = !view.exact;
  byId("digits").setAttribute("aria-pressed", view.exact);
  draw();
};
byId("theme").onclick = () => setTheme(root.dataset.theme === "dark" ? "light" : "dark");
matchMedia("(prefers-color-scheme: dark)").onchange = ({ matches }) => setTheme(matches ? "dark" : "light");
addEventListener("beforeprint", () => {
  screenTheme = root.dataset.theme;
  setTheme("light");
});
addEventListener("afterprint", () => setTheme(screenTheme));
byId("first").onclick = byId("page-size").onchange = () => turnTo(1);
byId("previous").onclick = () => turnTo(view.page - 1);
byId("next").onclick = () => turnTo(view.page + 1);
byId("last").onclick = () => turnTo(Infinity);
byId("page").onchange = () => turnTo(byId("page").valueAsNumber);

const fitting = PAGE_SIZES.filter((size) => size <= USUAL_PAGE_SIZE && size * columns.length <= PAGE_CELLS);
byId("page-size").append(...PAGE_SIZES.map((size) => new Option(size)));
byId("page-size").value = fitting.at(-1) ?? PAGE_SIZES[0];
byId("grid").tHead.append(headerRow(columns, sortBy));
byId("digits").hidden = !columns.some(({ numbers }) => numbers);
root.classList.toggle("one-page", allRows.length <= pageSize());
setTheme(root.dataset.theme);
draw();
for (const part of document.querySelectorAll("header .actions, #sheet, nav")) part.hidden = false;
