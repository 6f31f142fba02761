// Talking to the server. Addresses are relative, so the page also works beneath a proxy's path.

export const csrfToken = document.querySelector("meta[name=csrf-token]").content;
// The query string that names this page's conversation.
export const here = document.body.dataset.address;

// Never throws: a failure is a reply with `refused`, and a text for the person.
async function ask(path, options) {
  try {
    const response = await fetch(`api/${path}`, options);
    // The limit on a body's size, ours or a proxy's, answers in plain text.
    if (response.status === 413) return { refused: true, text: document.body.dataset.tooLong, status: 413 };
    return { ...(await response.json()), status: response.status };
  } catch {
    return { refused: true, text: document.body.dataset.unreachable, status: 0 };
  }
}

export const get = (path) => ask(path, { signal: AbortSignal.timeout(30_000) });

export const post = (path, body = {}) =>
  ask(path, {
    method: "POST",
    headers: { "Content-Type": "application/json", "X-CSRF-Token": csrfToken },
    body: JSON.stringify(body),
  });

export function upload(text, files) {
  const body = new FormData();
  body.append("text", text);
  for (const file of files) body.append("files", file);
  return ask(`upload${here}`, { method: "POST", headers: { "X-CSRF-Token": csrfToken }, body });
}
