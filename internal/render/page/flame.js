// The flame graph of a report. flame.go writes its data and its controls.
// Names are the user's text, so they reach the page only through textContent.
"use strict";

const rowHeight = 22;
const maxDrawn = 3000; // frames; past it, the thinnest wait for a zoom

const byId = (id) => document.getElementById(id);
const [graph, metric, fold, search, matches, detail] = ["flame", "metric", "fold", "search", "matches", "detail"].map(byId);
const { functions, flames } = JSON.parse(byId("flame-data").textContent);

let flame, root, zoomed, selected;
let drawn = []; // the frames on show, by the number in their element's id
let tree, totals; // the flame with nothing folded, and each function's whole cost
let followed = null; // the function and line of a finding, which take the place of the search

const weight = (frame) => frame.value + frame.before;

function newFrame(fn, parent, from = 0) {
  const frame = { fn, parent, from, depth: parent ? parent.depth + 1 : 0, value: 0, before: 0, children: [] };
  parent?.children.push(frame);
  return frame;
}

function unpack(numbers) {
  const path = [];
  for (let i = 0; i < numbers.length; i += 5) {
    const [depth, fn, value, before, from] = numbers.slice(i, i + 5);
    path[depth] = Object.assign(newFrame(functions[fn], path[depth - 1], from), { value, before });
  }
  return path[0];
}

// folded returns a tree in which each hidden frame's cost belongs to its nearest shown caller.
// A stack with no frame to show, such as the collector's, keeps its first.
function folded(tree, isHidden) {
  const top = Object.assign(newFrame(tree.fn), { value: tree.value, before: tree.before });
  const showsAny = (frame) => !isHidden(frame.fn) || frame.children.some(showsAny);
  const merge = (caller, into, hiddenFrom) => {
    for (const child of caller.children) {
      const from = hiddenFrom ?? child.from;
      if (isHidden(child.fn) && (into !== top || showsAny(child))) {
        merge(child, into, from);
        continue;
      }
      const same = into.children.find((c) => c.fn === child.fn && c.from === from) ?? newFrame(child.fn, into, from);
      same.value += child.value;
      same.before += child.before;
      merge(child, same);
    }
  };
  merge(tree, top);
  return top;
}

const hiders = {
  runtime: (fn) => fn.kind === "runtime",
  own: (fn) => fn.kind !== "own",
  none: () => false,
};

function layOut(frame, start) {
  frame.start = start;
  frame.children.sort((a, b) => weight(b) - weight(a));
  for (const child of frame.children) {
    layOut(child, start);
    start += weight(child);
  }
}

// pathOf names a frame in a way that outlives a change of fold or metric.
const pathOf = (frame) => (frame.parent ? [...pathOf(frame.parent), [frame.fn.name, frame.from]] : []);

// find returns the frame at a path, or the nearest to it that is shown.
function find(path) {
  const hides = hiders[fold.value];
  const below = (frame, name, from) => {
    const named = frame.children.filter((child) => child.fn.name === name);
    const hidden = frame.children.filter((child) => child.fn.kind !== "own");
    return named.find((child) => child.from === from) ?? named[0] ?? hidden.map((child) => below(child, name, from)).find(Boolean);
  };
  const isFolded = (name) => hides(functions.find((fn) => fn.name === name));
  return path.reduce((frame, [name, from], i) => (i > 0 && isFolded(name) ? frame : (below(frame, name, from) ?? frame)), root);
}

function load(path) {
  flame = flames[metric.value];
  [tree, totals] = [unpack(flame.frames), unpack(flame.totals).children];
  root = folded(tree, hiders[fold.value]);
  layOut(root, 0);
  zoomed = selected = find(path);
  draw();
}

// The view lives in the browser's history, so that Back and Forward restore it together with its controls.
const view = () => ({ metric: metric.value, fold: fold.value, search: search.value, followed, zoom: pathOf(zoomed) });
const remember = () => history.replaceState(view(), "");

function advance() {
  if (JSON.stringify(view()) !== JSON.stringify(history.state)) history.pushState(view(), "");
}

function restore() {
  const { state } = history;
  if (state) [metric.value, fold.value, search.value, followed] = [state.metric, state.fold, state.search, state.followed];
  load(state?.zoom ?? (zoomed ? pathOf(zoomed) : []));
  remember();
}

const belongsTo = (fn, name) => fn.name.startsWith(name) && ".[-".includes(fn.name.charAt(name.length));

// matcher returns the test of a frame: whether the followed line makes its call, or the search finds its function.
function matcher() {
  if (followed?.line) return (frame) => frame.from === followed.line && belongsTo(frame.parent.fn, followed.name);
  const text = search.value.trim().toLowerCase();
  const finds = (fn) => (followed ? belongsTo(fn, followed.name) : (fn.name + " " + fn.short).toLowerCase().includes(text));
  const found = new Set(text ? functions.filter(finds) : []);
  return (frame) => found.has(frame.fn);
}

// outermost returns the frames that match, without those that they call.
function outermost(frame, found) {
  return frame.parent && found(frame) ? [frame] : frame.children.flatMap((child) => outermost(child, found));
}

const heaviestOf = (frames) => frames.toSorted((a, b) => weight(b) - weight(a))[0];

// visibleFrames returns the zoomed frame's callers, itself, and the callees that are wide enough to see.
function visibleFrames(pixel) {
  const callers = [];
  for (let frame = zoomed.parent; frame; frame = frame.parent) callers.unshift(frame);
  for (let least = 2 * pixel; ; least *= 1.5) {
    const frames = [...callers];
    const visit = (frame) => {
      frames.push(frame);
      frame.children.filter((child) => weight(child) > least).forEach(visit);
    };
    visit(zoomed);
    if (frames.length <= maxDrawn + callers.length) return frames;
  }
}

function frameElement(frame, index, found, pixel) {
  const isCaller = frame.depth < zoomed.depth;
  const part = (amount) => (100 * amount) / (weight(zoomed) || 1) + "%";
  const element = document.createElement("div");
  element.id = "frame-" + index;
  element.className = "frame " + frame.fn.kind;
  element.classList.toggle("caller", isCaller);
  element.classList.toggle("thin", weight(frame) < 28 * pixel);
  element.classList.toggle("match", frame !== root && found(frame));
  element.setAttribute("role", "treeitem");
  element.setAttribute("aria-level", frame.depth + 1);
  element.textContent = frame.fn.short;
  element.style.top = frame.depth * rowHeight + "px";
  element.style.left = isCaller ? 0 : part(frame.start - zoomed.start);
  element.style.width = isCaller || frame === zoomed ? "100%" : part(weight(frame));
  if (flame.compared) {
    const shift = (frame.value - frame.before) / (weight(frame) || 1);
    element.classList.add(shift > 0 ? "grew" : "shrank");
    element.style.setProperty("--shift", Math.round(100 * Math.sqrt(Math.abs(shift))) + "%");
  }
  return element;
}

function draw() {
  const found = matcher();
  const pixel = weight(zoomed) / Math.max(graph.clientWidth, 200); // the weight that one pixel stands for
  drawn = visibleFrames(pixel);
  const canvas = document.createElement("div");
  canvas.style.height = (1 + Math.max(...drawn.map((frame) => frame.depth))) * rowHeight + "px";
  canvas.append(...drawn.map((frame, i) => frameElement(frame, i, found, pixel)));
  graph.replaceChildren(canvas);
  graph.classList.toggle("searching", search.value.trim() !== "");
  matches.textContent = search.value.trim() ? describeMatches(found) : "";
  select(drawn.includes(selected) ? selected : zoomed);
}

// describeMatches goes by a function's own total wherever the tree, which lacks its thin branches, would mislead.
function describeMatches(found) {
  const frames = outermost(tree, found);
  const sum = (side) => frames.reduce((total, frame) => total + frame[side], 0);
  const largest = heaviestOf(totals.filter(found));
  if (largest && (flame.compared || largest.value > sum("value"))) {
    const others = totals.filter(found).length - 1;
    return `${largest.fn.short}: ${describe(largest)}` + (others ? `, and ${others} smaller` : "");
  }
  if (frames.length === 0) return "no match";
  if (flame.compared) return describe({ value: sum("value"), before: sum("before") });
  return percent(sum("value") / root.value) + (followed?.line ? ` in the calls of line ${followed.line}` : " match");
}

const percent = (share) => (100 * share || 0).toFixed(1) + "%";

function amount(value) {
  const [unit, per] = flame.unit.split("/");
  let [step, names] = [1, [unit]];
  if (unit === "B") [step, names] = [1024, ["B", "KiB", "MiB", "GiB", "TiB"]];
  if (unit === "sec" && value > 0) [value, step, names] = [value * 1e9, 1000, ["ns", "µs", "ms", "s"]];
  for (; value >= step && names.length > 1; value /= step) names.shift();
  const digits = value < 1000 ? { maximumSignificantDigits: 3 } : { maximumFractionDigits: 0 };
  return value.toLocaleString("en", digits) + " " + names[0] + (per ? "/" + per : "");
}

function describe({ value, before }) {
  if (!flame.compared) return percent(value / root.value) + ", " + amount(value);
  const change = before === 0 ? "new" : (value > before ? "+" : "") + percent(value / before - 1);
  return `${amount(before)} → ${amount(value)} (${change})`;
}

function showDetail(frame) {
  const [cost, name] = [document.createElement("b"), document.createElement("code")];
  cost.textContent = describe(frame);
  name.textContent = frame.fn.name;
  detail.replaceChildren(cost, " ", name);
  const shows = (l) => belongsTo(frame.fn, l.dataset.function) && l.dataset.workload === flame.workload;
  const listing = [...document.querySelectorAll(".listing")].find(shows);
  if (listing) detail.append(" ", Object.assign(document.createElement("a"), { href: "#" + listing.id, textContent: "Source" }));
}

const elementOf = (frame) => byId("frame-" + drawn.indexOf(frame));

function select(frame) {
  graph.querySelector("[aria-selected]")?.removeAttribute("aria-selected");
  selected = frame;
  elementOf(frame).setAttribute("aria-selected", "true");
  elementOf(frame).setAttribute("aria-label", frame.fn.short + ", " + describe(frame));
  graph.setAttribute("aria-activedescendant", elementOf(frame).id);
  showDetail(frame);
}

function zoom(frame, record = advance) {
  zoomed = selected = frame;
  draw();
  record();
  graph.scrollTop = (frame.depth - 4) * rowHeight;
}

function zoomToMatch() {
  const heaviest = heaviestOf(outermost(root, matcher()));
  if (heaviest) zoom(heaviest);
  graph.focus({ preventScroll: true });
}

function reset() {
  [search.value, followed] = ["", null];
  zoom(root);
}

function neighbor(step) {
  const row = drawn.filter((frame) => frame.depth === selected.depth);
  return row[row.indexOf(selected) + step];
}

function moveTo(frame) {
  if (!frame) return;
  select(frame);
  elementOf(frame).scrollIntoView({ block: "nearest" });
}

const keys = {
  ArrowUp: () => moveTo(selected.parent),
  ArrowDown: () => moveTo(drawn.find((frame) => frame.parent === selected)),
  ArrowLeft: () => moveTo(neighbor(-1)),
  ArrowRight: () => moveTo(neighbor(1)),
  Enter: () => zoom(selected),
  " ": () => zoom(selected),
  Backspace: () => zoom(zoomed.parent ?? root),
  Escape: reset,
};

const frameAt = (event) => drawn[event.target.closest(".frame")?.id.slice("frame-".length)];
const isPlainKey = (event) => !event.ctrlKey && !event.metaKey && !event.altKey;

graph.addEventListener("click", (event) => frameAt(event) && zoom(frameAt(event)));
graph.addEventListener("mouseover", (event) => {
  const frame = frameAt(event);
  if (!frame) return;
  event.target.title = frame.fn.name + "\n" + describe(frame);
  showDetail(frame);
});
graph.addEventListener("mouseleave", () => showDetail(selected));
graph.addEventListener("keydown", (event) => {
  if (!keys[event.key] || !isPlainKey(event)) return;
  event.preventDefault();
  keys[event.key]();
});
search.addEventListener("input", () => {
  followed = null;
  draw();
  remember();
});
search.addEventListener("keydown", (event) => event.key === "Enter" && zoomToMatch());
document.addEventListener("keydown", (event) => {
  if (event.key !== "/" || event.target === search || !isPlainKey(event)) return;
  event.preventDefault();
  search.focus();
});
for (const control of [metric, fold]) {
  control.addEventListener("change", () => {
    load(pathOf(zoomed));
    advance();
  });
}
byId("reset").addEventListener("click", reset);
window.addEventListener("resize", draw);
window.addEventListener("popstate", restore);

// follow marks the calls of a finding's line or, if it makes none, its function.
function follow({ flame, function: name, line }) {
  [metric.value, search.value] = [flame, name];
  const chosen = fold.value;
  for ([followed, fold.value] of [+line, 0].flatMap((line) => [chosen, "none"].map((fold) => [{ name, line }, fold]))) {
    load([]);
    const heaviest = heaviestOf(outermost(root, matcher()));
    if (!heaviest) continue;
    zoom(followed.line ? heaviest.parent : heaviest, remember);
    break;
  }
  graph.focus({ preventScroll: true });
}

for (const link of document.querySelectorAll("a.frames")) {
  // The jump to the section comes first: it moves the focus, and starts a new entry in the history.
  link.addEventListener("click", () => setTimeout(follow, 0, link.dataset));
}

restore();
