// Arrows in the panel's margin, from each task to those that wait for it. The rows say the same in words.

import { byId, on } from "./dom.js";

const canvas = byId("arrows");
const tasks = byId("panel-tasks");
const MOST_ARROWS = 300;
let pointedAt = null;

export function drawArrows() {
  const origin = canvas.getBoundingClientRect();
  const ends = new Map();
  for (const task of tasks.querySelectorAll(".task")) {
    const box = task.querySelector(".tick").getBoundingClientRect();
    ends.set(task.dataset.key, { task, x: box.left - origin.left - 3, y: box.top + box.height / 2 - origin.top });
  }
  const pairs = [...ends.values()].flatMap((to) =>
    to.task.dataset.waits.split(" ").filter((id) => ends.has(id)).map((id) => [ends.get(id), to]),
  );
  canvas.replaceChildren(...pairs.slice(0, MOST_ARROWS).map(([from, to]) => arrow(from, to)));
}

function arrow(from, to) {
  const down = Math.sign(to.y - from.y);
  const [start, end] = [from.y + 4 * down, to.y - 4 * down];
  // Longer arrows swing wider, so that they nest rather than overlap.
  const span = Math.abs(end - start);
  const swing = from.x - (from.x - 2) * 1.3 * (span / (span + 110));
  const path = document.createElementNS(canvas.namespaceURI, "path");
  const curve = `M${from.x} ${start}C${swing} ${start} ${swing} ${end} ${to.x - 5} ${end}`;
  path.setAttribute("d", `${curve}h5m-4 -3.5l4 3.5l-4 3.5`);
  path.dataset.state = from.task.dataset.state;
  path.classList.toggle("lit", pointedAt === from.task || pointedAt === to.task);
  return path;
}

function pointAt(_, event) {
  const task = event.target.closest(".task");
  if (task === pointedAt) return;
  pointedAt = task;
  drawArrows();
}

on("pointerover", "#panel", pointAt);
on("focusin", "#panel", pointAt);
new ResizeObserver(drawArrows).observe(tasks);
