// The pointer. Hovering shows a tip, a click pins it, and a drag zooms.

const selection = byId("selection");
const slack = 8; // A hand moves by this many pixels without meaning to.
const scrollbarWidth = 20; // Some scrollbars lie over the content, and cannot be measured.
let press = null; // Where the button went down on the chart, and whether it has been dragged since.

const isOnTracks = (target) => chart.contains(target) && !target.closest(".names, .kind");

function isOnScrollbar({ target, offsetX, offsetY }) {
  return target === viewport && Math.min(viewport.offsetWidth - offsetX, viewport.offsetHeight - offsetY) < scrollbarWidth;
}

// draggedRange is null if the drag selects next to nothing, as when it is taken back.
function draggedRange(event) {
  const [from, to] = [press.fraction, fractionAt(event.clientX)].sort((a, b) => a - b);
  return (to - from) * ticks.offsetWidth > slack ? { from, to } : null;
}

function endPress() {
  press = null;
  selection.hidden = true;
}

function togglePin(event) {
  const shapes = shapesAt(event);
  const again = pinned && shapes.length === shown.length && shapes.every((shape, i) => shape === shown[i]);
  if (again || shapes.length === 0) hideTip();
  else pinTip(shapes, spotAt(shapes, event));
}

chart.onpointermove = (event) => {
  if (pinned || press?.dragged) return;
  const shapes = shapesAt(event);
  if (shapes.length === 0) hideTip();
  else showTip(shapes, spotAt(shapes, event));
};
chart.onpointerleave = hideUnlessPinned;

// A finger that scrolls sends no mousedown, so it keeps the pin.
window.onmousedown = (event) => {
  if (event.button !== 0 || isOnTracks(event.target) || isOnScrollbar(event)) return;
  if (!event.target.closest("#tip, .zoom")) hideTip();
};
window.onpointerdown = ({ button, target, clientX, clientY }) => {
  if (button === 0 && isOnTracks(target)) press = { clientX, clientY, fraction: fractionAt(clientX), dragged: false };
};
window.onpointermove = (event) => {
  if (!press) return;
  press.dragged ||= Math.hypot(event.clientX - press.clientX, event.clientY - press.clientY) > slack;
  if (!press.dragged) return;
  hideUnlessPinned();
  const range = draggedRange(event);
  selection.hidden = !range;
  if (range) {
    selection.style.left = 100 * range.from + "%";
    selection.style.width = 100 * (range.to - range.from) + "%";
  }
};
window.onpointerup = (event) => {
  if (!press) return;
  const range = draggedRange(event);
  if (!press.dragged) {
    togglePin(event);
  } else if (range) {
    hideTip();
    zoomTo(range.from, range.to);
  }
  endPress();
};
// After any of these, the page may never hear that the button was released.
for (const type of ["pointercancel", "blur", "contextmenu"]) window.addEventListener(type, endPress);
