// What this browser keeps for the account, such as unsent text. It outlives a tab, and a sign-in that ran out.

const prefix = `taskcard ${document.body.dataset.account} `;

// A browser may forbid storage, or have none left. The page then works without it.
function stored(use) {
  try {
    return use(localStorage);
  } catch {
    return null;
  }
}

let isSignedOut = false;

export const kept = (name) => stored((storage) => JSON.parse(storage.getItem(prefix + name)));

// Without a value, it forgets.
export function keep(name, value) {
  stored((storage) => (value && !isSignedOut ? storage.setItem(prefix + name, JSON.stringify(value)) : storage.removeItem(prefix + name)));
}

function forget(isDoomed) {
  stored((storage) => {
    for (const name of Object.keys(storage)) if (name.startsWith("taskcard ") && isDoomed(name)) storage.removeItem(name);
  });
}

export const forgetConversation = (address) => forget((name) => name.endsWith(address));

export function forgetAll() {
  isSignedOut = true;
  forget(() => true);
}

forget((name) => !name.startsWith(prefix));
