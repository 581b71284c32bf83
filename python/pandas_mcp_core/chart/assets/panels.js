// The panels below the chart: controls, filters and the data table. Users' text enters them as text nodes only.

// More rows than a person looks through, and few enough to lay out at once.
const MAX_LISTED = 2000;

function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

function inputFor({ kind, choices, min, max, step }, value) {
  switch (kind) {
    case "range":
      return element("input", { type: "range", min, max, step: step ?? 1, value });
    case "number":
      return element("input", { type: "number", step: "any", placeholder: "Auto", value: value ?? "" });
    case "colour":
      return element("input", { type: "color", value: value ?? "#8b939e" });
    case "switch":
      return element("input", { type: "checkbox", checked: value });
    default: {
      const option = (choice) => new Option(choice[0].toUpperCase() + choice.slice(1), choice, false, choice === value);
      return element("select", {}, ...choices.map(option));
    }
  }
}

function valueOf(input) {
  if (input.type === "checkbox") return input.checked;
  if (input.type === "range" || input.type === "number") return input.value === "" ? null : input.valueAsNumber;
  return input.value;
}

/** One input for each control. They write into `view`. */
function showControls(controls, view, changed) {
  const fields = controls.map((control) => {
    const { name, label, unit } = control;
    const reading = () => (unit ? `${view[name]}${unit}` : "");
    const input = Object.assign(inputFor(control, view[name]), { id: name });
    const shown = element("span", {}, reading());
    input.addEventListener("input", () => {
      view[name] = valueOf(input);
      shown.textContent = reading();
      changed(name);
    });
    return element("div", {}, element("label", { htmlFor: name }, label, shown), input);
  });
  document.getElementById("controls").replaceChildren(...fields);
}

/** A tick box for each name. They keep the indexes of the unticked ones in `hidden`. */
function showFilter(id, names, hidden, changed) {
  const panel = document.getElementById(id);
  const boxes = names.flatMap((name, at) => {
    if (names.length > MAX_LISTED && !hidden.has(at)) return [];
    const box = element("input", { type: "checkbox", checked: !hidden.has(at) });
    box.addEventListener("input", () => {
      hidden[box.checked ? "delete" : "add"](at);
      changed();
    });
    return [element("label", {}, box, name)];
  });
  panel.replaceChildren(...boxes.slice(0, MAX_LISTED));
  panel.parentElement.hidden = names.length < 2 || !boxes.length;
}

function showTable({ x, series }) {
  const heading = (scope) => (text) => element("th", { scope }, text);
  const cell = (value) => element("td", {}, value === null ? "" : exactNumber(value));
  const row = (label, at) => element("tr", {}, heading("row")(label), ...series.map(({ values }) => cell(values[at])));
  const cut = `The first ${exactNumber(MAX_LISTED)} of ${exactNumber(x.labels.length)} rows.`;
  document
    .querySelector("#data table")
    .replaceChildren(
      element("caption", { hidden: x.labels.length <= MAX_LISTED }, cut),
      element("thead", {}, element("tr", {}, ...[x.title, ...series.map(({ name }) => name)].map(heading("col")))),
      element("tbody", {}, ...x.labels.slice(0, MAX_LISTED).map(row)),
    );
}
