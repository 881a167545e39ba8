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
let followed = ""; // the function of a finding, which is matched whole

const weight = (frame) => frame.value + frame.before;

function newFrame(fn, parent) {
  const frame = { fn, parent, depth: parent ? parent.depth + 1 : 0, value: 0, before: 0, children: [] };
  parent?.children.push(frame);
  return frame;
}

function unpack(numbers) {
  const path = [];
  for (let i = 0; i < numbers.length; i += 4) {
    const [depth, fn, value, before] = numbers.slice(i, i + 4);
    path[depth] = Object.assign(newFrame(functions[fn], path[depth - 1]), { value, before });
  }
  return path[0];
}

// folded returns a tree in which each hidden frame's cost belongs to its nearest shown caller.
// A stack with no frame to show, such as the collector's, keeps its first.
function folded(tree, isHidden) {
  const top = Object.assign(newFrame(tree.fn), { value: tree.value, before: tree.before });
  const showsAny = (frame) => !isHidden(frame.fn) || frame.children.some(showsAny);
  const merge = (from, into) => {
    for (const child of from.children) {
      if (isHidden(child.fn) && (into !== top || showsAny(child))) {
        merge(child, into);
        continue;
      }
      const same = into.children.find((c) => c.fn === child.fn) ?? newFrame(child.fn, into);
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

function load() {
  flame = flames[metric.value];
  root = zoomed = selected = folded(unpack(flame.frames), hiders[fold.value]);
  layOut(root, 0);
  draw();
}

const belongsTo = (fn, name) => fn.name.startsWith(name) && ".[-".includes(fn.name.charAt(name.length));

// matching returns the functions that the search finds.
function matching() {
  const text = search.value.trim().toLowerCase();
  const finds = (fn) => (followed ? belongsTo(fn, followed) : (fn.name + " " + fn.short).toLowerCase().includes(text));
  return new Set(text ? functions.filter(finds) : []);
}

// outermost returns the frames of some functions, without those that they call.
function outermost(frame, found) {
  return frame !== root && found.has(frame.fn) ? [frame] : frame.children.flatMap((child) => outermost(child, found));
}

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
  element.classList.toggle("match", found.has(frame.fn));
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
  const found = matching();
  const pixel = weight(zoomed) / Math.max(graph.clientWidth, 200); // the weight that one pixel stands for
  drawn = visibleFrames(pixel);
  const canvas = document.createElement("div");
  canvas.style.height = (1 + Math.max(...drawn.map((frame) => frame.depth))) * rowHeight + "px";
  canvas.append(...drawn.map((frame, i) => frameElement(frame, i, found, pixel)));
  graph.replaceChildren(canvas);
  graph.classList.toggle("searching", search.value.trim() !== "");
  matches.textContent = search.value.trim() ? describeMatches(outermost(root, found)) : "";
  select(drawn.includes(selected) ? selected : zoomed);
}

function describeMatches(frames) {
  if (frames.length === 0) return fold.value === "none" ? "no match" : "no match among the frames shown";
  const sum = (side) => frames.reduce((total, frame) => total + frame[side], 0);
  return flame.compared ? describe({ value: sum("value"), before: sum("before") }) : percent(sum("value") / root.value) + " match";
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
  const listing = [...document.querySelectorAll(".listing")].find((l) => belongsTo(frame.fn, l.dataset.function));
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

function zoom(frame) {
  zoomed = selected = frame;
  draw();
  graph.scrollTop = (frame.depth - 4) * rowHeight;
}

function zoomToMatch() {
  const [heaviest] = outermost(root, matching()).sort((a, b) => weight(b) - weight(a));
  if (heaviest) zoom(heaviest);
  graph.focus({ preventScroll: true });
}

function reset() {
  search.value = followed = "";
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
  followed = "";
  draw();
});
search.addEventListener("keydown", (event) => event.key === "Enter" && zoomToMatch());
document.addEventListener("keydown", (event) => {
  if (event.key !== "/" || event.target === search || !isPlainKey(event)) return;
  event.preventDefault();
  search.focus();
});
metric.addEventListener("change", load);
fold.addEventListener("change", load);
byId("reset").addEventListener("click", reset);
window.addEventListener("resize", draw);

for (const link of document.querySelectorAll("a.frames")) {
  link.addEventListener("click", () => {
    metric.value = link.dataset.flame;
    search.value = followed = link.dataset.function;
    load();
    if (outermost(root, matching()).length === 0) {
      fold.value = "none";
      load();
    }
    setTimeout(zoomToMatch); // after the jump to the section, which moves the focus
  });
}

load();
