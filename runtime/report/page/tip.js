// The tip, which describes the shapes under the pointer or the one in focus.

let shown = []; // The shapes that the tip describes.
// The spot that the tip is pinned to, or null. A spot has a shape, a fraction of the axis, and a
// depth below the top of the shape's lane or section, so it stays valid as the chart scrolls and zooms.
let pinned = null;

// A title is the fallback without scripts, and is taken over when first read.
function tipOf(shape) {
  if (shape.title) {
    shape.setAttribute("aria-label", shape.title);
    shape.removeAttribute("title");
  }
  const [heading, when, ...details] = shape.getAttribute("aria-label").split("\n");
  return { heading, when, details: details.join("\n") };
}

// nameOf gives the kind and the object that an element belongs to.
function nameOf(element) {
  const parts = [element.closest("section").querySelector(".kind"), element.closest(".lane")?.querySelector(".name")];
  return parts.filter(Boolean).map((part) => part.textContent).join(" ");
}

// Shapes cover each other, so they are found by position.
function shapesAt({ target, clientX }) {
  if (target.closest(".names, h2")) return [];
  const row = target.closest(".life, .track"), section = target.closest("section");
  const candidates = [...row ? [...all(row, ".mark"), ...all(row, ".band")] : [], ...section ? all(section, ".blind i") : []];
  return candidates.filter((shape) => {
    const box = shape.getBoundingClientRect();
    return box.left - 2 <= clientX && clientX <= box.right + 3; // A sliver is wider than its band.
  });
}

const rowTop = (shape) => shape.closest(".lane, section").getBoundingClientRect().top;

// The pointer reaches a little past a shape, and zoom would magnify that, so the spot is put in the briefest one.
function spotAt(shapes, { clientX, clientY }) {
  const shape = shapes.reduce((a, b) => extentOf(b).length < extentOf(a).length ? b : a);
  const { from, to } = extentOf(shape);
  return { shape, fraction: clamp(from, fractionAt(clientX), to), depth: clientY - rowTop(shape) };
}

function spotOf(shape) {
  const box = shape.getBoundingClientRect();
  return spotAt([shape], { clientX: box.left, clientY: box.top + Math.min(box.height / 2, 10) });
}

function pickedSpot() {
  const focused = document.activeElement;
  return pinned ?? (focused.matches("i:focus-visible") ? spotOf(focused) : null);
}

function showTip(shapes, spot) {
  hideTip();
  shown = shapes;
  tip.replaceChildren(element("bdi", nameOf(shapes[0]) + (shapes.length > 2 ? " · " + shapes.length + " entries" : "")));
  for (const { heading, when, details } of shapes.map(tipOf)) {
    tip.append(element("div", element("b", heading), element("small", when), element("p", details)));
  }
  tip.hidden = false;
  tip.scrollTop = 0;
  placeTip(spot);
}

// The tip of a spot that is out of sight waits at the edge of the chart.
function placeTip({ shape, fraction, depth }) {
  const frame = viewport.getBoundingClientRect();
  const x = clientXOf(nearestInSight(fraction)), y = clamp(frame.top, rowTop(shape) + depth, frame.bottom);
  tip.style.marginLeft = clamp(4, x + 12, innerWidth - tip.offsetWidth - 20) + "px";
  tip.style.marginTop = Math.max(4, y + 16 + tip.offsetHeight < innerHeight ? y + 16 : y - tip.offsetHeight - 16) + "px";
}

// moveTip follows the chart after it has scrolled or zoomed. The pointer is then over something else.
function moveTip() {
  const spot = pickedSpot();
  if (spot && shown.includes(spot.shape)) placeTip(spot);
  else hideTip();
}

function hideTip() {
  shown = [];
  pinned = null;
  tip.hidden = true;
  tip.classList.remove("pinned");
  tip.role = "tooltip";
}

function hideUnlessPinned() {
  if (!pinned) hideTip();
}

// A pinned tip takes the focus, so that the keyboard scrolls it.
function pinTip(shapes, spot) {
  showTip(shapes, spot);
  pinned = spot;
  tip.classList.add("pinned");
  tip.role = "dialog";
  getSelection().removeAllRanges();
  tip.focus({ preventScroll: true });
}

// unpinTip gives the focus back to the shape.
function unpinTip() {
  const { shape } = pinned;
  shape.closest(".lane")?.classList.remove("away"); // What is not rendered cannot take the focus.
  shape.focus({ preventScroll: true });
  hideTip();
}

// With nothing selected, the whole tip is copied.
document.oncopy = (event) => {
  if (tip.hidden || !getSelection().isCollapsed || document.activeElement.matches("#filter")) return;
  event.clipboardData.setData("text/plain", tip.innerText);
  event.preventDefault();
};
