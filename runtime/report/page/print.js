// What paper needs beyond print.css.

const paperWidth = 500; // About what an upright page leaves for the axis, in pixels.
drawAxis(byId("paper-ticks"), byId("paper-grid"), paperWidth, 0, 1);

// Chromium ends a gap that crosses pages too early, by the height of each repeated axis. So each lane gets a copy.
window.onbeforeprint = () => {
  for (const lane of lanes) lane.querySelector(".tracks").append(lane.parentElement.querySelector(".blind").cloneNode(true));
};
window.onafterprint = () => {
  for (const copy of all(chart, ".lane .blind")) copy.remove();
};
