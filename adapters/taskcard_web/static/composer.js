// The message box. What is typed there outlives a reload, a look at another conversation and a new sign-in.

import { obey } from "./actions.js";
import { here, newKey } from "./api.js";
import { tell } from "./dialogs.js";
import { byId, likeChatBox, on, setText } from "./dom.js";
import { attached, setAttached } from "./files.js";
import { makeOutbox } from "./outbox.js";
import { keep, kept } from "./storage.js";
import { followNewest } from "./thread.js";

const box = byId("message");
const { placeholder } = box;

// A conversation that has not begun is in no list to be found again, so "New conversation" brings its text back.
const placeNow = () => `unsent ${document.querySelector("#conversations [aria-current]") ? here : "new"}`;
let place = placeNow();
const earlier = kept(place) ?? {};
let outgoing = earlier.outgoing ?? [];
// A message that came back into the box keeps its key for as long as it is not changed.
let returned = earlier.returned;

function save() {
  keep(place, (box.value || outgoing.length) && { text: box.value, outgoing, returned });
}

function takeBack({ text, files, names, key }) {
  setText(box, [text, box.value].filter(Boolean).join("\n"));
  setAttached([...files, ...attached()]);
  returned = { text, names, key };
  save();
}

const outbox = makeOutbox(outgoing, {
  changed(messages) {
    outgoing = messages.map(({ text, names, key }) => ({ text, names, key }));
    save();
  },
  settled(message, reply) {
    if (reply.refused && message.wasTyped) takeBack(message);
    obey(reply.repeated && /^\s*\/tasks\s+connect\s*$/i.test(message.text) ? { text: box.dataset.tokenLost, refused: true } : reply);
  },
  takenBack(message) {
    takeBack(message);
    const lost = message.names.slice(message.files.length).join(", ");
    if (lost) tell({ refused: true, text: byId("attached").dataset.leftOut.replace("%s", () => lost) });
    box.focus();
  },
});

function say(text, files, wasTyped) {
  const isUnchanged = returned?.text === text && String(returned.names) === String(files.map((file) => file.name));
  const key = isUnchanged ? returned.key : newKey();
  returned = undefined;
  followNewest();
  outbox.post({ text, files, key, wasTyped });
}

// After each update from the server.
export function catchUp() {
  if (place === "unsent new" && place !== placeNow()) {
    keep(place);
    place = placeNow();
    save();
  }
  box.placeholder = byId("connection").firstElementChild ? box.dataset.toAgent : placeholder;
  outbox.dropArrived();
}

likeChatBox(box);
box.addEventListener("input", () => {
  if (!box.value) returned = undefined;
  save();
});
setText(box, box.value || (earlier.text ?? ""));
if (matchMedia("(pointer: fine)").matches) box.focus();

box.form.addEventListener("submit", (event) => {
  event.preventDefault();
  if (!box.value.trim() && !attached().length) return;
  say(box.value, attached(), true);
  setText(box, "");
  setAttached([]);
});

// A tap on Send would take the focus from the box, and so close a phone's keyboard.
on("mousedown", "#send", (_, event) => event.preventDefault());

on("click", "[data-say]", (button, event) => {
  if (event.detail > 1) return;
  if (matchMedia("(pointer: fine)").matches) box.focus();
  say(button.dataset.say, [], false);
});

// Files are the one thing that is not kept.
addEventListener("beforeunload", (event) => (attached().length || outbox.hasFiles()) && event.preventDefault());
// Another tab with this conversation may have saved over it.
addEventListener("pagehide", () => (box.value || outgoing.length) && save());
