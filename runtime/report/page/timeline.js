"use strict";

const byId = (id) => document.getElementById(id);
const viewport = byId("viewport"), chart = byId("chart"), ticks = byId("ticks"), tip = byId("tip");
const lanes = [...document.querySelectorAll(".lane")];
const trackLabels = [...document.querySelectorAll(".track")].map((track) => [...track.querySelectorAll(".label")]);
const blinds = [...document.querySelectorAll(".blind")];
const seconds = Number(chart.dataset.seconds);

// Zoom widens the chart, and the browser's own scrolling pans it.

const maxZoom = 2048;
const steps = [
  0.001, 0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1, 2, 5, 10, 15, 30,
  60, 120, 300, 600, 900, 1800, 3600, 7200, 21600, 86400,
];
let zoom = 1;

const margins = () => chart.offsetWidth - ticks.offsetWidth;
const fractionAt = (clientX) => Math.min(1, Math.max(0, (clientX - ticks.getBoundingClientRect().left) / ticks.offsetWidth));

function visibleRange() {
  const from = viewport.scrollLeft / ticks.offsetWidth;
  return [from, from + 1 / zoom];
}

function zoomTo(from, to) {
  const fixed = margins();
  zoom = Math.min(maxZoom, Math.max(1, 1 / (to - from)));
  chart.style.width = "calc(" + zoom + " * (100% - " + fixed + "px) + " + fixed + "px)";
  viewport.scrollLeft = ((from + to) / 2 - 0.5 / zoom) * ticks.offsetWidth;
  panned();
}

let pannedTo = 0;
function panned() {
  pannedTo = viewport.scrollLeft;
  drawAxis();
  indentLabels();
}

function zoomBy(factor) {
  const [from, to] = visibleRange();
  const middle = (from + to) / 2, half = (to - from) / factor / 2;
  zoomTo(middle - half, middle + half);
}

function tickLabel(at) {
  const ms = Math.round(at * 1000);
  const parts = [[Math.floor(ms / 3600000), "h"], [Math.floor(ms / 60000) % 60, "m"], [(ms % 60000) / 1000, "s"]];
  return parts.filter(([n]) => n > 0).map(([n, unit]) => n + unit).join("") || "0s";
}

function drawAxis() {
  const least = 80 * seconds / Math.max(ticks.offsetWidth, 1);
  const step = steps.find((s) => s >= least) ?? least;
  const [from, to] = visibleRange();
  const labels = [], rules = [];
  for (let i = Math.ceil(from * seconds / step); i * step <= Math.min(to, 1) * seconds; i++) {
    const rule = document.createElement("span");
    rule.style.left = 100 * i * step / seconds + "%";
    const label = rule.cloneNode();
    label.textContent = tickLabel(i * step);
    rules.push(rule);
    labels.push(label);
  }
  ticks.replaceChildren(...labels);
  byId("grid").replaceChildren(...rules);
  const covered = viewport.scrollLeft - parseFloat(getComputedStyle(ticks).marginLeft);
  for (const blind of blinds) blind.style.clipPath = "inset(0 -2px 0 " + covered + "px)";
}

// A band that starts left of the window keeps its label in sight.
let indented = [];
function indentLabels() {
  for (const label of indented) label.style.textIndent = "";
  const width = ticks.offsetWidth, scrolled = viewport.scrollLeft;
  const cutOff = (label) => scrolled - parseFloat(label.style.left) / 100 * width;
  indented = scrolled ? trackLabels.map((labels) => labels.findLast((label) => cutOff(label) > 0)).filter(Boolean) : [];
  for (const label of indented) label.style.textIndent = cutOff(label) + 6 + "px";
}

byId("zoom-in").onclick = () => zoomBy(2);
byId("zoom-out").onclick = () => zoomBy(0.5);
byId("zoom-fit").onclick = () => zoomTo(0, 1);
viewport.onscroll = () => {
  if (viewport.scrollLeft !== pannedTo) panned();
  hideTip();
};
window.onresize = () => zoomBy(1);

// Tips. A title is the fallback without scripts, and is taken over on first hover.

function tipOf(shape) {
  if (shape.title) {
    shape.dataset.tip = shape.title;
    shape.removeAttribute("title");
  }
  return shape.dataset.tip;
}

// Gaps let the pointer through to the bands beneath, so they are found by position.
function blindAt(event) {
  if (event.target.closest(".names, h2")) return undefined;
  return [...event.target.closest("section")?.querySelectorAll(".blind i") ?? []].findLast((shape) => {
    const box = shape.getBoundingClientRect();
    return box.left - 2 <= event.clientX && event.clientX <= box.right + 2;
  });
}

function showTip(event) {
  const shapes = [event.target.closest("i"), blindAt(event)].filter(Boolean);
  tip.hidden = shapes.length === 0;
  if (tip.hidden) return;
  const [heading, when, ...details] = shapes.map(tipOf).join("\n\n").split("\n");
  [heading, when, details.join("\n").trim()].forEach((text, i) => { tip.children[i].textContent = text; });
  const below = event.clientY + 16;
  tip.style.left = Math.max(4, Math.min(event.clientX + 12, innerWidth - tip.offsetWidth - 20)) + "px";
  tip.style.top = Math.max(4, below + tip.offsetHeight < innerHeight ? below : event.clientY - tip.offsetHeight - 8) + "px";
}

function hideTip() {
  tip.hidden = true;
  tip.classList.remove("pinned");
}

// Dragging zooms; a click pins the tip, so that its text can be copied.

const selection = byId("selection");
let dragStart = null;

const draggedRange = (event) => [fractionAt(dragStart), fractionAt(event.clientX)].sort((a, b) => a - b);

chart.onpointerdown = (event) => {
  if (event.button === 0 && !event.target.closest(".names")) dragStart = event.clientX;
};
chart.onpointermove = (event) => {
  if (dragStart !== null && (!selection.hidden || Math.abs(event.clientX - dragStart) > 5)) {
    const [from, to] = draggedRange(event);
    selection.style.left = 100 * from + "%";
    selection.style.width = 100 * (to - from) + "%";
    selection.hidden = false;
    hideTip();
  } else if (!tip.classList.contains("pinned")) {
    showTip(event);
  }
};
chart.onpointerleave = () => {
  if (!tip.classList.contains("pinned")) hideTip();
};
window.onpointerup = (event) => {
  if (dragStart === null) return;
  if (selection.hidden) {
    showTip(event);
    tip.classList.toggle("pinned", !tip.hidden);
  } else {
    zoomTo(...draggedRange(event));
  }
  endDrag();
};
window.onpointercancel = endDrag;
window.onkeydown = (event) => {
  if (event.key === "Escape") hideTip();
};

function endDrag() {
  dragStart = null;
  selection.hidden = true;
}

// Lanes. The browser would render several windows' worth ahead, which is slow with dense ones.

const nearby = new IntersectionObserver((entries) => {
  for (const entry of entries) entry.target.classList.toggle("away", !entry.isIntersecting);
}, { root: viewport, rootMargin: "120px" });
for (const lane of lanes) {
  lane.classList.add("away");
  nearby.observe(lane);
}

chart.onclick = (event) => event.target.closest("button")?.closest(".lane").classList.toggle("compact");
byId("compact").onchange = (event) => {
  for (const lane of lanes) lane.classList.toggle("compact", event.target.checked);
};

let laneTexts;
byId("filter").oninput = (event) => {
  laneTexts ??= lanes.map((lane) => [
    lane.parentElement.querySelector(".kind").textContent + " " + lane.querySelector("button").textContent,
    ...[...lane.querySelectorAll("i")].map((shape) => shape.title || shape.dataset.tip),
  ].join("\n").toLowerCase());
  const wanted = event.target.value.trim().toLowerCase();
  lanes.forEach((lane, i) => { lane.hidden = !laneTexts[i].includes(wanted); });
  byId("matches").textContent = wanted && lanes.filter((lane) => !lane.hidden).length + " of " + lanes.length + " shown";
  viewport.scrollTop = 0;
};

drawAxis();
