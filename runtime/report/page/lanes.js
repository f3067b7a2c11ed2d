// Which lanes are rendered, and whether each is compact.

// The browser would render several windows' worth ahead, which is slow with dense lanes.
const nearby = new IntersectionObserver((entries) => {
  for (const entry of entries) entry.target.classList.toggle("away", !entry.isIntersecting);
}, { root: viewport, rootMargin: "120px" });
for (const lane of lanes) {
  lane.classList.add("away");
  nearby.observe(lane);
}

function setCompact(lane, compact) {
  lane.classList.toggle("compact", compact);
  lane.querySelector("button").setAttribute("aria-expanded", !compact);
  hideTip();
}

chart.onclick = (event) => {
  const lane = event.target.closest("button")?.closest(".lane");
  if (lane) setCompact(lane, !lane.classList.contains("compact"));
};

function applyCompact() {
  for (const lane of lanes) setCompact(lane, byId("compact").checked);
}

byId("compact").onchange = applyCompact;
// Going back or reloading restores the control, and sends no event for it.
window.addEventListener("pageshow", (event) => {
  if (!event.persisted) applyCompact();
});
