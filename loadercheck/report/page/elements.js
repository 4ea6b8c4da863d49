// Building blocks. A string only ever becomes a text node or an attribute's value.

function fill(node, attributes, children) {
  for (const name in attributes) node.setAttribute(name, attributes[name]);
  node.append(...children.flat().filter(Boolean));
  return node;
}

function element(tag, attributes, ...children) {
  return fill(document.createElement(tag), attributes, children);
}

function link(url) {
  return /^https?:\/\//i.test(url) ? element("a", { href: url, rel: "noreferrer" }, url) : url;
}

function groupBy(items, keyOf) {
  const groups = new Map();
  for (const item of items) {
    const key = keyOf(item);
    if (!groups.has(key)) groups.set(key, []);
    groups.get(key).push(item);
  }
  return groups;
}

const STATES = ["unexpected", "known", "pass", "unsupported"];

function stateOf(cell) {
  if (!cell.as_expected) return "unexpected";
  return STATES.includes(cell.verdict) ? cell.verdict : "known";
}

function worstFirst(cells) {
  return [...cells].sort((a, b) => STATES.indexOf(stateOf(a)) - STATES.indexOf(stateOf(b)));
}

// A mark and the letters' case say what the colour says.
function wordOf(cell) {
  if (!cell.as_expected) return `✗ ${cell.verdict.toUpperCase()}`;
  if (cell.verdict === "unsupported") return "n/a";
  if (cell.verdict === "pass") return "✓ pass";
  return `○ ${cell.verdict}${cell.label && `: ${cell.label}`}`;
}

function outcomeOf(cell) {
  if (!cell.as_expected) return `unexpected ${cell.verdict}`;
  const label = cell.label && ` (${cell.label})`;
  return stateOf(cell) === "known" ? `${cell.verdict}, as expected${label}` : cell.verdict;
}

function chip(cell, changed) {
  return element("span", { class: `chip ${stateOf(cell)}` }, wordOf(cell) + (changed ? " Δ" : ""));
}

function number(value) {
  return value.toLocaleString("en", { maximumFractionDigits: Math.abs(value) < 10 ? 2 : 0 });
}

function mebibytes(bytes) {
  return `${number(bytes / 2 ** 20)} MiB`;
}
