// The dialog that a square opens.

const dialog = document.getElementById("details");
const UPSTREAM = new Map([
  ["bug", "a bug upstream"],
  ["documented", "documented upstream"],
  ["unreported", "no upstream report is known"],
  ["twin", "the twin's own fault"],
]);

function facts(rows) {
  const given = rows.filter(([, ...values]) => values.some(Boolean));
  const row = ([name, ...values]) => [element("dt", {}, name), element("dd", {}, values)];
  return element("dl", {}, given.flatMap(row));
}

function commandBox(command) {
  const code = element("code", {}, command);
  const button = element("button", { type: "button", "aria-live": "polite" }, "Copy");
  button.addEventListener("click", async () => {
    getSelection().selectAllChildren(code);
    try {
      await navigator.clipboard.writeText(command);
      button.textContent = "Copied";
    } catch {
      // A page that is served over plain HTTP has no clipboard.
      button.textContent = "Selected";
    }
  });
  return element("div", { class: "command" }, code, button);
}

function cellBody(cell) {
  const upstream = UPSTREAM.get(cell.upstream) ?? cell.upstream;
  const budget = cell.budget_bytes ? `, with a budget of ${mebibytes(cell.budget_bytes)}` : "";
  const expected = cell.as_expected ? "" : `; expected ${cell.expected}`;
  return element(
    "div",
    { class: "cell" },
    facts([
      ["Verdict", outcomeOf(cell), expected],
      ["Since the baseline", cell.change],
      ["Known as", upstream, cell.upstream_url && ": ", link(cell.upstream_url)],
      ["Note", cell.note],
      ["Our setting", cell.settings],
      ["Versions", cell.versions],
      ["Took", `${number(cell.seconds)} s and ${mebibytes(cell.peak_bytes)}${budget}`],
    ]),
    cell.command && [element("h3", {}, "Run it again"), commandBox(cell.command)],
    cell.export && [element("h3", {}, "Make a script of each failure"), commandBox(cell.export)],
    cell.detail && [element("h3", {}, "Diagnosis"), element("pre", { tabindex: 0 }, cell.detail)],
    memoryPlot(cell),
    cell.series.map(growthPlot),
  );
}

// A body is built when it is first opened: a square may hold many long diagnoses.
function cellSection(cell, place) {
  const headline = element("span", { class: "muted" }, cell.headline);
  const summary = element("summary", {}, chip(cell, cell.change), ` ${cell.setting} `, headline);
  const section = element("details", {}, summary);
  const build = () => section.childElementCount === 1 && section.append(cellBody(cell));
  summary.addEventListener("click", build);
  if (place === 0) {
    section.open = true;
    build();
  }
  return section;
}

function openSquare(cells) {
  const { reproducer, backend, rule, reports } = cells[0];
  document.getElementById("details-title").textContent = `${reproducer} on ${backend}`;
  document
    .getElementById("details-body")
    .replaceChildren(
      facts([["Rule", rule], ...reports.map((url) => ["Report", link(url)])]),
      ...worstFirst(cells).map(cellSection),
    );
  dialog.showModal();
  dialog.scrollTop = 0;
}

// The dialog's children cover it, so only a click on the backdrop has it as the target.
dialog.addEventListener("mousedown", (event) => event.target === dialog && dialog.close());
