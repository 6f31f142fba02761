// Approvals and questions, each at its place in time among the messages.

import { byId, morph, on, parse } from "./dom.js";

const messages = byId("messages");
const timeOf = (entry) => Number(entry.dataset.at);
const all = () => [...messages.querySelectorAll(".request")];

// `html` holds those that are new or have changed.
export function showRequests({ ids, html }) {
  for (const request of all()) if (!ids.includes(request.dataset.request)) request.remove();
  for (const wanted of [...parse(html).children]) {
    const shown = all().find((request) => request.dataset.request === wanted.dataset.request);
    if (!shown) {
      messages.append(wanted);
      continue;
    }
    shown.className = wanted.className;
    morph(shown, wanted.innerHTML);
  }
  placeRequests();
}

export function placeRequests() {
  const said = [...messages.querySelectorAll(".message")];
  let later = null;
  for (const request of all().sort((a, b) => timeOf(a) - timeOf(b)).reverse()) {
    const message = said.find((each) => timeOf(each) > timeOf(request)) ?? null;
    const next = later && (!message || timeOf(later) < timeOf(message)) ? later : message;
    // Moving an element would take the focus from it.
    if (request.nextElementSibling !== next) messages.insertBefore(request, next);
    later = request;
  }
}

// The request gets the focus rather than its button, so that a second Enter approves nothing.
on("click", "[data-review]", () => {
  const request = messages.querySelector(".request.open");
  request?.focus({ preventScroll: true });
  request?.scrollIntoView({ block: "start" });
});

placeRequests();
