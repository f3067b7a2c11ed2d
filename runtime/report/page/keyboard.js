// The keyboard. Tab visits every shape, and the vertical arrows skip from lane to lane.

chart.addEventListener("focusin", ({ target }) => {
  if (target.matches("i:focus-visible")) showTip([target], spotOf(target));
});
chart.addEventListener("focusout", hideUnlessPinned);

// The arrows stop at each lane, and at the gaps of a section that shows no lane.
function arrowStops() {
  return all(chart, "section").flatMap((section) => {
    const buttons = all(section, ".lane:not([hidden]) button");
    return buttons.length > 0 ? buttons : all(section, ".blind i:first-child");
  });
}

function skipLane(from, down) {
  const row = from.closest(".lane, .blind"), stops = arrowStops();
  const lies = (position) => (stop) => !row.contains(stop) && row.compareDocumentPosition(stop) & position;
  const next = down ? stops.find(lies(Node.DOCUMENT_POSITION_FOLLOWING)) : stops.findLast(lies(Node.DOCUMENT_POSITION_PRECEDING)) ?? stops[0];
  if (!next) return;
  const { scrollLeft } = viewport;
  next.focus();
  // The browser pans to a button as if it were not fixed at the left.
  if (next.matches("button")) viewport.scrollLeft = scrollLeft;
}

// The browser scrolls a pinned tip that is too long. Any other scrolling is meant for the chart.
function scrollBehindTip(key) {
  const line = 40, page = viewport.clientHeight - 2 * line;
  const left = { ArrowLeft: -line, ArrowRight: line }[key];
  const top = tip.scrollHeight > tip.clientHeight ? 0 : { ArrowUp: -line, ArrowDown: line, PageUp: -page, PageDown: page }[key];
  if (!left && !top) return false;
  viewport.scrollBy({ left, top });
  return true;
}

function dismiss({ target }) {
  if (press) endPress();
  else if (pinned && !target.matches("#filter")) unpinTip();
  else hideTip();
}

// handleKey reports whether the browser should leave the key alone.
function handleKey({ key, target, ctrlKey, metaKey, altKey }) {
  if (altKey || target.matches("#filter")) return false;
  if (ctrlKey || metaKey) {
    const selectsTip = pinned && key.toLowerCase() === "a";
    if (selectsTip) getSelection().selectAllChildren(tip);
    return selectsTip;
  }
  const inTip = pinned && target === tip;
  switch (key) {
    case "+":
    case "=":
    case "-":
      zoomBy(key === "-" ? 0.5 : 2);
      return true;
    case "Enter":
    case " ":
      if (inTip) unpinTip();
      else if (target.matches("i")) pinTip([target], spotOf(target));
      else return false;
      return true;
    case "Tab":
      if (inTip) unpinTip(); // The browser then moves on from the shape.
      return false;
    case "ArrowDown":
    case "ArrowUp":
      if (!target.closest(".lane, .blind")) break;
      skipLane(target, key === "ArrowDown");
      return true;
  }
  return inTip && scrollBehindTip(key);
}

window.onkeydown = (event) => {
  if (event.key === "Escape") dismiss(event);
  else if (handleKey(event)) event.preventDefault();
};
