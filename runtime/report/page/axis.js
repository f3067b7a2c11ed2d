// The time axis. Zoom widens the chart, and the browser's own scrolling pans it.

const seconds = Number(chart.dataset.seconds);
const trackLabels = all(document, ".track").map((track) => all(track, ".label"));
const blinds = all(document, ".blind");

const maxZoom = 2048, tickRoom = 90;
let zoom = 1, start = 0; // The window shows the fractions of the axis from start to start + 1 / zoom.
let drawn = {}; // The scroll position and width at which the axis was last drawn.

const nearestInSight = (fraction) => clamp(start, fraction, start + 1 / zoom);
const fractionAt = (clientX) => nearestInSight((clientX - ticks.getBoundingClientRect().left) / ticks.offsetWidth);
const clientXOf = (fraction) => ticks.getBoundingClientRect().left + fraction * ticks.offsetWidth;

function extentOf(shape) {
  const from = parseFloat(shape.style.left) / 100, length = parseFloat(shape.style.width || 0) / 100;
  return { from, to: from + length, length };
}

function zoomTo(from, to) {
  zoom = clamp(1, 1 / (to - from), maxZoom);
  start = clamp(0, (from + to) / 2 - 0.5 / zoom, 1 - 1 / zoom);
  chart.style.width = "calc(" + zoom + " * (100% - var(--frame)) + var(--frame))";
  viewport.scrollLeft = start * ticks.offsetWidth;
  redraw();
  moveTip();
}

// Zoom keeps a pinned or focused shape in sight: all of it while it fits, and then the spot that was picked.
function zoomBy(factor) {
  const half = 0.5 / clamp(1, zoom * factor, maxZoom), spot = pickedSpot();
  let middle = start + 0.5 / zoom;
  if (spot) {
    const { from, to, length } = extentOf(spot.shape);
    middle = length < 2 * half ? (from + to) / 2 : clamp(from + half, spot.fraction, to - half);
  }
  zoomTo(middle - half, middle + half);
}

function redraw() {
  drawn = { left: viewport.scrollLeft, width: ticks.offsetWidth };
  drawAxis(ticks, byId("grid"), drawn.width, start, start + 1 / zoom);
  const covered = drawn.left - parseFloat(getComputedStyle(ticks).marginLeft);
  for (const blind of blinds) blind.style.clipPath = "inset(0 -2px 0 " + covered + "px)";
  indentLabels();
}

// drawAxis draws the part between two fractions of an axis that is width pixels long.
function drawAxis(scale, grid, width, from, to) {
  const least = Math.max(0.001, tickRoom * seconds / Math.max(width, 1));
  const step = [1, 2, 5, 10].map((n) => n * 10 ** Math.floor(Math.log10(least))).find((s) => s >= least);
  const end = to * seconds;
  const labels = [], rules = [];
  for (let i = Math.ceil(from * seconds / step); i * step <= end; i++) {
    const rule = element("span");
    rule.style.left = 100 * i * step / seconds + "%";
    rules.push(rule);
    if (i > 0 && i * step + least / 2 > end) continue; // The label would be cut.
    const label = rule.cloneNode();
    label.textContent = "+" + (i * step).toFixed(3) + "s";
    labels.push(label);
  }
  scale.replaceChildren(...labels);
  grid.replaceChildren(...rules);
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
  // A resize also scrolls, which must not move the range.
  if (viewport.scrollLeft !== drawn.left && ticks.offsetWidth === drawn.width) {
    start = viewport.scrollLeft / ticks.offsetWidth;
    redraw();
  }
  moveTip();
};
new ResizeObserver(() => {
  if (ticks.offsetWidth === drawn.width) return;
  hideTip();
  zoomTo(start, start + 1 / zoom);
}).observe(viewport);

redraw();
