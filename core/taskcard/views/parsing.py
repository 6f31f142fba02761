"""Reading what people type: `/tasks` and its text, task numbers, and pasted lists."""

import re
from dataclasses import dataclass

from taskcard.tasks.limits import LIST_TASKS
from taskcard.tasks.refusal import Reason, Refusal
from taskcard.text import is_blank

STATE_VERBS = ("done", "start", "reopen", "hold", "release")
ID_VERBS = (*STATE_VERBS, "delete")
BARE_VERBS = ("card", "share", "unshare", "stop", "new", "connect", "disconnect", "help")
VERBS = ("add", *STATE_VERBS, "rename", "delete", "clear", *BARE_VERBS)

_ID_RANGE = re.compile(r"#?([0-9]{1,15})(?:-#?([0-9]{1,15}))?")
_RENAME = re.compile(r"#?([0-9]{1,15})[.:]?\s+(.+)", re.DOTALL)
_LIST_MARK = re.compile(r"^(?:[-*+–—](?:\s+|$)|[•◦▪‣●]\s*|\(?[0-9]{1,4}[.)](?:\s+|$))?(?:\[[ xX]?\](?:\s+|$)|[☐☑]\s*)?")
_SYNONYMS = {
    ("clear", "all"): "clear",
    ("delete", "all"): "clear",
    ("share", "on"): "share",
    ("share", "off"): "unshare",
    **{(verb, word): "prune" for verb in ("clear", "delete") for word in ("done", "completed")},
}


@dataclass(frozen=True, slots=True)
class Command:
    verb: str  # one of VERBS; "" opens the panel, and "prune" clears what is completed
    ids: tuple[int, ...] = ()
    text: str = ""
    spanned: frozenset[int] = frozenset()  # the ids that lie inside a range, and were not typed themselves


def split_verb(text: str) -> tuple[str, str]:
    verb, rest = [*text.split(maxsplit=1), "", ""][:2]
    return verb.lower().rstrip(":"), rest.strip()


def read_command(text: str) -> Command | None:
    """None unless all of the text is a command."""
    verb, rest = split_verb(text)
    if synonym := _SYNONYMS.get((verb, rest.lower())):
        return Command(synonym)
    if verb == "add":
        return Command(verb, text=rest)
    if verb == "rename":
        match = _RENAME.fullmatch(rest)
        return Command(verb, (int(match[1]),), match[2]) if match else None
    if verb in ID_VERBS:
        try:
            ids = read_ids(rest)
        except Refusal:
            return None
        return Command(verb, ids, spanned=spanned(ids, rest)) if ids else None
    return Command(verb) if verb in ("", "clear", *BARE_VERBS) and not rest else None


def read_ids(text: str) -> tuple[int, ...]:
    """From `3`, `#3`, `2,3`, `2-4` and any mix of them."""
    ids: dict[int, None] = {}
    for word in re.sub(r"\s*[-–—]\s*", "-", " ".join(text.split())).replace(",", " ").split():
        match = _ID_RANGE.fullmatch(word)
        first, last = (int(match[1]), int(match[2] or match[1])) if match else (1, 0)
        if not 0 <= last - first < LIST_TASKS - len(ids):
            raise Refusal("These are not task ids.", Reason.NOT_IDS)
        ids.update(dict.fromkeys(range(first, last + 1)))
    return tuple(ids)


def spanned(ids: tuple[int, ...], text: str) -> frozenset[int]:
    """Those of the ids read from `text` that lie inside a range. They may be gaps that deleted tasks left."""
    return frozenset(ids) - {int(number) for number in re.findall("[0-9]+", text)}


def read_subjects(text: str) -> list[str]:
    """One subject for each line that has one, without its bullet, number or checkbox."""
    subjects = [_LIST_MARK.sub("", line.strip().replace("\t", " ")) for line in text.lstrip("\ufeff").splitlines()]
    if not (visible := [subject for subject in subjects if not is_blank(subject)]):
        raise Refusal("There is nothing to add.", Reason.BLANK)
    return visible
