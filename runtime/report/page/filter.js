// The filter, which hides the lanes that lack one of its words or phrases.

const filter = byId("filter");
const folded = (text) => text.toLowerCase().replace(/\s+/g, " ");

// A lane is found by what the page shows of it, but for times: its names, its labels, its tips and its section's gaps.
function searchText(lane) {
  const shapes = [...all(lane, "i"), ...all(lane.parentElement.querySelector(".blind"), "i")];
  const tips = shapes.map(tipOf).flatMap(({ heading, details }) => [heading, details]);
  const labels = all(lane, ".label").map((label) => label.textContent);
  return [nameOf(lane), ...labels, ...tips].map(folded).join("\n");
}

const laneTexts = [];
function applyFilter() {
  const terms = [...folded(filter.value).matchAll(/"([^"]*)"?|\S+/g)].map(([word, phrase]) => phrase ?? word);
  lanes.forEach((lane, i) => {
    lane.hidden = !terms.every((term) => (laneTexts[i] ??= searchText(lane)).includes(term));
  });
  const matches = lanes.filter((lane) => !lane.hidden).length;
  byId("matches").textContent = terms.length ? matches + " of " + lanes.length + " shown" : "";
  byId("no-match").hidden = terms.length === 0 || matches > 0;
  byId("unmatched").textContent = filter.value.trim();
  viewport.scrollTop = 0;
  hideTip();
}

filter.oninput = applyFilter;
// Going back or reloading restores the text, and sends no event for it.
window.addEventListener("pageshow", (event) => {
  if (!event.persisted) applyFilter();
});
