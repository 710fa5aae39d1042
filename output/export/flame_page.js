"use strict";

/**
 * @typedef {object} Frame
 * @property {string} name
 * @property {number} depth
 * @property {number} start instructions to its left
 * @property {number} self
 * @property {number} total
 * @property {Frame | null} parent
 */

const ROW_HEIGHT = 20;
const NARROWEST = 0.5; // pixels
const NARROWEST_LABEL = 24;

/** @param {string} id */
const element = (id) => /** @type {HTMLElement} */ (document.getElementById(id));
const searchBox = /** @type {HTMLInputElement} */ (element("search"));

/** @type {{names: string[], frames: [depth: number, name: number, self: number][], unit?: string}} */
const profile = JSON.parse(element("profile").textContent ?? "");
const unit = profile.unit ?? "instructions";

/** @returns {Frame[]} each before its callees */
function readFrames() {
  /** @type {Frame[]} */
  const all = [{ name: "all", depth: 0, start: 0, self: 0, total: 0, parent: null }];
  const path = [all[0]];
  let start = 0;
  for (const [depth, name, self] of profile.frames) {
    const parent = path[depth - 1];
    path[depth] = { name: profile.names[name], depth, start, self, total: self, parent };
    all.push(path[depth]);
    start += self;
  }
  for (const frame of [...all].reverse()) {
    if (frame.parent) frame.parent.total += frame.total;
  }
  return all;
}

const allFrames = readFrames();
const root = allFrames[0];
let zoomed = root;

/** @param {number} count */
const share = (count) => `${((100 * count) / root.total).toFixed(2)}%`;
/** @param {number} count */
const grouped = (count) => count.toLocaleString("en-US");

/** @param {Frame} frame */
function describe(frame) {
  return `${frame.name}: ${grouped(frame.total)} ${unit} (${share(frame.total)}), ` +
    `${grouped(frame.self)} of its own`;
}

/** @param {string} name */
function colour(name) {
  let hash = 0;
  for (const letter of name) hash = (hash * 31 + letter.charCodeAt(0)) % 9973;
  if (name.endsWith(" (inlined)")) return `hsl(${150 + (hash % 30)} 55% ${64 + (hash % 11)}%)`;
  return `hsl(${8 + (hash % 44)} 90% ${64 + (hash % 11)}%)`;
}

/** @returns {(frame: Frame) => boolean} whether its name holds the text, or matches it */
function matcher() {
  const text = searchBox.value;
  let pattern = /(?!)/;
  try {
    pattern = new RegExp(text, "i");
  } catch {
    // Names such as operator[ are searched for as they stand.
  }
  return (frame) =>
    text !== "" && frame !== root && (frame.name.includes(text) || pattern.test(frame.name));
}

/** @param {(frame: Frame) => boolean} matches */
function showMatchedShare(matches) {
  let count = 0;
  let countedTo = 0; // a match inside a match counts once
  for (const frame of allFrames) {
    if (frame.start >= countedTo && matches(frame)) {
      count += frame.total;
      countedTo = frame.start + frame.total;
    }
  }
  element("matched").textContent = searchBox.value ? `${share(count)} matched` : "";
}

/**
 * @param {Frame} frame
 * @param {number} left as a fraction of the graph
 * @param {number} width likewise
 */
function box(frame, left, width) {
  const button = document.createElement("button");
  button.title = describe(frame);
  button.style.left = `${100 * left}%`;
  button.style.width = `${100 * width}%`;
  button.style.bottom = `${frame.depth * ROW_HEIGHT}px`;
  button.style.setProperty("--colour", colour(frame.name));
  button.classList.toggle("outer", frame.depth < zoomed.depth);
  button.onclick = () => zoom(frame);
  button.onmouseenter = button.onfocus = () => (element("details").textContent = button.title);
  return button;
}

function draw() {
  const graph = element("graph");
  const pixels = graph.clientWidth;
  const matches = matcher();
  const boxes = document.createDocumentFragment();
  let rows = 0;
  for (const frame of allFrames) {
    const start = Math.max(frame.start, zoomed.start);
    const end = Math.min(frame.start + frame.total, zoomed.start + zoomed.total);
    const width = (end - start) / zoomed.total;
    if (width * pixels < NARROWEST) continue;
    const button = box(frame, (start - zoomed.start) / zoomed.total, width);
    button.textContent = width * pixels < NARROWEST_LABEL ? "" : frame.name;
    button.classList.toggle("match", matches(frame));
    boxes.append(button);
    rows = Math.max(rows, frame.depth + 1);
  }
  graph.style.height = `${rows * ROW_HEIGHT}px`;
  graph.replaceChildren(boxes);
  showMatchedShare(matches);
}

/** @param {Frame} frame */
function zoom(frame) {
  zoomed = frame;
  element("reset").toggleAttribute("disabled", frame === root);
  draw();
  const view = element("view");
  view.scrollTop = view.scrollHeight - view.clientHeight - (frame.depth - 1) * ROW_HEIGHT;
}

element("total").textContent = `${grouped(root.total)} ${unit}`;
element("reset").onclick = () => zoom(root);
searchBox.oninput = window.onresize = draw;
document.onkeydown = (event) => {
  if (event.key === "Escape") {
    searchBox.value = "";
    zoom(root);
  } else if (event.key === "/" && event.target !== searchBox) {
    event.preventDefault();
    searchBox.focus();
  }
};
zoom(root);
