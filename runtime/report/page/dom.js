// What the other scripts share. The page joins them all into one.

const byId = (id) => document.getElementById(id);
const all = (root, selector) => [...root.querySelectorAll(selector)];
const clamp = (low, n, high) => Math.max(low, Math.min(n, high));

const viewport = byId("viewport"), chart = byId("chart"), ticks = byId("ticks"), tip = byId("tip");
const lanes = all(document, ".lane");

function element(tag, ...children) {
  const made = document.createElement(tag);
  made.append(...children);
  return made;
}
