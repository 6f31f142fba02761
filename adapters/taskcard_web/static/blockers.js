// The editor's choice of the tasks that one waits for: those chosen, and a few that are near it or were searched for.

import { get } from "./api.js";
import { tell } from "./dialogs.js";
import { on } from "./dom.js";

const NEAR = 6;
const FOUND = 20;

export const boxesOf = (form) => [...form.querySelectorAll(".choices input")];

export async function showChoices(form) {
  const search = form.querySelector("[type=search]");
  const [boxes, query] = [boxesOf(form), search.value.trim()];
  const reply = query ? await get(`matches?${new URLSearchParams({ list: form.dataset.list, q: query })}`) : {};
  if (query !== search.value.trim()) return [];
  if (reply.refused) tell(reply);
  const ids = new Set(reply.ids);
  const found = query ? boxes.filter((box) => ids.has(Number(box.value))) : nearestFirst(boxes, form.dataset.task);
  const offered = found.slice(0, query ? FOUND : NEAR);
  for (const box of boxes) box.parentElement.hidden = !(box.checked || box.defaultChecked || offered.includes(box));
  search.parentElement.hidden = !query && boxes.length <= NEAR;
  const more = form.querySelector(".more");
  const left = found.filter((box) => box.parentElement.hidden).length;
  more.textContent = left ? more.dataset.more.replace("%s", left) : found.length || reply.refused ? "" : more.dataset.none;
  return offered;
}

const nearestFirst = (boxes, id) => boxes.toSorted((a, b) => Math.abs(a.value - id) - Math.abs(b.value - id));

on("input", "#editor [type=search]", (search) => showChoices(search.form));

// Here Enter does not save. It chooses the one match, or leads to the first of several.
on("keydown", "#editor [type=search]", async (search, event) => {
  if (event.key !== "Enter" || event.isComposing) return;
  event.preventDefault();
  const found = search.value.trim() ? await showChoices(search.form) : [];
  if (found.length !== 1) return found[0]?.focus();
  if (!found[0].checked) found[0].click();
  search.select();
});
