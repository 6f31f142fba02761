// Running times, by the server's clock. No update is sent just to move them.

const patterns = document.body.dataset;
const relative = new Intl.RelativeTimeFormat(document.documentElement.lang, { numeric: "auto" });
const local = new Intl.DateTimeFormat(document.documentElement.lang, { dateStyle: "medium", timeStyle: "medium" });
let ahead = 0;

export function setClock(serverSeconds) {
  ahead = serverSeconds - Date.now() / 1000;
}

export function tick(root = document) {
  const since = (moment) => Math.max(0, Math.floor(Date.now() / 1000 + ahead - moment));
  for (const element of root.querySelectorAll("[data-since]")) show(element, duration(since(element.dataset.since)));
  for (const element of root.querySelectorAll("[data-ago]")) show(element, ago(since(element.dataset.ago)));
  for (const element of root.querySelectorAll("[data-moment]:empty")) show(element, local.format(element.dataset.moment * 1000));
}

function show(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

function duration(seconds) {
  const parts = { "%h": Math.floor(seconds / 3600), "%m": Math.floor(seconds / 60) % 60, "%s": seconds % 60 };
  const pattern = parts["%h"] ? patterns.hours : parts["%m"] ? patterns.minutes : patterns.seconds;
  return pattern.replace(/%[hms]/g, (part) => parts[part]);
}

function ago(seconds) {
  const units = [["day", 86_400], ["hour", 3600], ["minute", 60]];
  const [unit, length] = units.find(([, length]) => seconds >= length) ?? ["second", Infinity];
  return relative.format(-Math.floor(seconds / length), unit);
}

setClock(Number(patterns.now));
tick();
setInterval(tick, 1000);
