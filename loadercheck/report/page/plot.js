// Line plots, as SVG.

const PLOT = { width: 720, height: 190, left: 84, right: 708, top: 20, bottom: 166 };

function shape(tag, attributes, ...children) {
  return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

// `rules` are horizontal lines, each a value and its name.
function plot({ caption, points, rules = [], formatX, formatY }) {
  const { width, height, left, right, top, bottom } = PLOT;
  const [first, last] = [points[0][0], points.at(-1)[0]];
  const most = [...points.map((point) => point[1]), ...rules.map((rule) => rule[0])].reduce(
    (a, b) => Math.max(a, b),
    1,
  );
  const x = (value) => left + ((value - first) / (last - first || 1)) * (right - left);
  const y = (value) => bottom - (value / most) * (bottom - top);
  const text = (x, y, anchor, words) => shape("text", { x, y, "text-anchor": anchor }, words);
  const level = (value, kind) =>
    shape("line", { class: kind, x1: left, x2: right, y1: y(value), y2: y(value) });
  const line = points.map((point) => `${x(point[0])},${y(point[1])}`).join(" ");
  const picture = shape(
    "svg",
    { viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": caption },
    [0, most / 2, most].flatMap((value) => [
      level(value, "grid"),
      text(left - 8, y(value) + 4, "end", formatY(value)),
    ]),
    shape("polygon", { class: "area", points: `${left},${bottom} ${line} ${x(last)},${bottom}` }),
    shape("polyline", { class: "curve", points: line }),
    rules.flatMap(([value, name]) => [
      level(value, "rule"),
      text(left + 4, y(value) - 6, "start", name),
    ]),
    text(left, height - 6, "start", formatX(first)),
    text(right, height - 6, "end", formatX(last)),
  );
  return element("figure", {}, element("figcaption", {}, caption), picture);
}

function memoryPlot(cell) {
  if (!cell.memory.length) return null;
  const { limit_bytes: cap, budget_bytes: budget } = cell;
  const name = `cap ${mebibytes(cap)}: the baseline and a budget of ${mebibytes(budget)}`;
  return plot({
    caption: `Memory of the process tree, with a peak of ${mebibytes(cell.peak_bytes)}`,
    points: cell.memory,
    rules: cap ? [[cap, name]] : [],
    formatX: (seconds) => `${number(seconds)} s`,
    formatY: mebibytes,
  });
}

function growthPlot({ title, values }) {
  if (!values.length) return null;
  return plot({
    caption: `Growth of ${title}: ${number(values[0])} to ${number(values.at(-1))}`,
    points: values.map((value, round) => [round + 1, value]),
    formatX: (round) => `round ${round}`,
    formatY: (value) => value.toLocaleString("en", { notation: "compact" }),
  });
}
