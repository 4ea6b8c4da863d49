// Reproducers by backends, and the filters.

const everything = JSON.parse(document.getElementById("cells").textContent);
const filters = document.getElementById("filters");
const table = document.getElementById("matrix");
const cellsOf = new WeakMap();
const collator = new Intl.Collator("en", { numeric: true });

// Drawing stops after about this many squares, and goes on when the reader gets near the end.
const SQUARES_AT_ONCE = 1500;

const FACETS = {
  kind: (cell) => cell.kind || "none",
  backend: (cell) => cell.backend,
  workers: (cell) => String(cell.workers),
  start_method: (cell) => cell.start_method || "none",
  release: (cell) => cell.release || "default",
};
const SHOW = {
  unexpected: (cell) => !cell.as_expected,
  failures: (cell) => !["pass", "unsupported"].includes(cell.verdict),
  changed: (cell) => cell.change,
};

function chosenCells() {
  const { reproducer, show } = filters.elements;
  const part = reproducer.value.trim().toLowerCase();
  const tests = [(cell) => cell.reproducer.toLowerCase().includes(part)];
  if (show.value) tests.push(SHOW[show.value]);
  for (const [name, valueOf] of Object.entries(FACETS)) {
    const wanted = filters.elements[name].value;
    if (wanted) tests.push((cell) => valueOf(cell) === wanted);
  }
  return everything.filter((cell) => tests.every((test) => test(cell)));
}

// What sets a group of cells apart from the rest of its square.
function qualifier(group, square) {
  const rest = square.filter((cell) => wordOf(cell) !== wordOf(group[0]));
  for (const name of ["release", "workers", "start_method"]) {
    const values = new Set(group.map(FACETS[name]));
    if (!rest.some((cell) => values.has(FACETS[name](cell)))) {
      const sorted = [...values].sort(collator.compare);
      return name === "workers" ? `@${sorted.join(",")}` : sorted.join(", ");
    }
  }
  return `${group.length} of ${square.length}`;
}

function squareOf(cells) {
  if (!cells) return element("td", {});
  const groups = [...groupBy(worstFirst(cells), wordOf).values()];
  const outcomes = groups.map((group) => outcomeOf(group[0])).join("; ");
  const label = `${cells[0].reproducer} on ${cells[0].backend}: ${outcomes}`;
  const parts = groups.flatMap((group, place) => {
    const words = place < groups.length - 1 && qualifier(group, cells); // The last is the rest.
    const changed = group.some((cell) => cell.change);
    return [chip(group[0], changed), words && element("small", {}, words)];
  });
  const settings = cells.find((cell) => cell.settings)?.settings;
  if (settings) parts.push(element("small", {}, `[${settings}]`));
  const button = element("button", { "aria-label": label }, parts);
  cellsOf.set(button, cells);
  return element("td", {}, button);
}

function rowOf(cells, backends) {
  const { reproducer, rule, kind } = cells[0];
  const squares = groupBy(cells, (cell) => cell.backend);
  const name = element("th", { scope: "row", title: rule }, reproducer, element("small", {}, kind));
  return element("tr", {}, name, backends.map((backend) => squareOf(squares.get(backend))));
}

let drawMore;
const nearTheEnd = new IntersectionObserver(
  (entries) => entries.some((entry) => entry.isIntersecting) && drawMore(),
  { root: table.parentElement, rootMargin: "1000px" },
);

function draw() {
  const cells = chosenCells();
  const backends = [...new Set(cells.map((cell) => cell.backend))];
  const rows = [...groupBy(cells, (cell) => cell.reproducer).values()];
  rows.sort((a, b) => collator.compare(a[0].reproducer, b[0].reproducer));
  const titles = ["Reproducer", ...backends].map((name) => element("th", { scope: "col" }, name));
  const body = element("tbody", {});
  table.replaceChildren(element("thead", {}, element("tr", {}, titles)), body);
  table.parentElement.hidden = !cells.length;
  drawMore = () => {
    const next = rows.splice(0, Math.ceil(SQUARES_AT_ONCE / backends.length));
    body.append(...next.map((row) => rowOf(row, backends)));
    nearTheEnd.disconnect();
    if (rows.length) nearTheEnd.observe(body.lastElementChild);
  };
  drawMore();
  const count = `${number(cells.length)} of ${number(everything.length)} cells`;
  document.getElementById("count").textContent = cells.length ? count : "No cell matches";
}

function neighbour(square, key) {
  const inRow = (side) => square[side];
  const inColumn = (side) => square.parentElement[side]?.cells[square.cellIndex];
  const side = /Left|Up/.test(key) ? "previousElementSibling" : "nextElementSibling";
  const next = (/Left|Right/.test(key) ? inRow : inColumn)(side);
  return next && (next.querySelector("button") ?? neighbour(next, key));
}

table.addEventListener("keydown", (event) => {
  if (!event.key.startsWith("Arrow") || event.altKey || event.metaKey) return;
  event.preventDefault();
  neighbour(event.target.closest("td"), event.key)?.focus();
});
table.addEventListener("click", (event) => {
  const button = event.target.closest("button");
  if (button) openSquare(cellsOf.get(button));
});
// A list that is set by a script or an assistive tool fires "change" without "input".
filters.addEventListener("change", (event) => event.target.type !== "search" && draw());
filters.elements.reproducer.addEventListener("input", draw);
filters.addEventListener("submit", (event) => event.preventDefault());

for (const [name, valueOf] of Object.entries(FACETS)) {
  const values = [...new Set(everything.map(valueOf))].sort(collator.compare);
  filters.elements[name].append(...values.map((value) => new Option(value, value)));
}
draw();
