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

// The page is about to be left, and must not save its text on the way out.
let isOver = false;

export const kept = (name) => stored((storage) => JSON.parse(storage.getItem(prefix + name)));

// Without a value, it forgets.
export function keep(name, value) {
  stored((storage) => (value && !isOver ? storage.setItem(prefix + name, JSON.stringify(value)) : storage.removeItem(prefix + name)));
}

function forget(isDoomed) {
  stored((storage) => {
    for (const name of Object.keys(storage)) if (name.startsWith("taskcard ") && isDoomed(name)) storage.removeItem(name);
  });
}

export function forgetConversation(address) {
  forget((name) => name.endsWith(address));
  isOver ||= address === document.body.dataset.address;
}

export function forgetAll() {
  isOver = true;
  forget(() => true);
}

forget((name) => !name.startsWith(prefix));

// Other tabs learn from this of a sign-out, or of another account.
const OWNER = `${prefix}owner`;
keep("owner", true);
addEventListener("storage", (event) => (isOver ||= event.key === OWNER && !event.newValue));
