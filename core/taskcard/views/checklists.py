"""Reading a pasted list: its tasks and their ticks, without the marks and headings of the app that it came from."""

import re
from collections.abc import Sequence
from itertools import takewhile
from string import ascii_lowercase
from typing import NamedTuple

from taskcard.tasks import limits
from taskcard.text import is_blank

_ODD_SPACE = re.compile(r"[^\S\t]")
_MARGIN = " \t\u200b\u200e\u200f\u2060\ufeff"
_MOST_MARKS = 8
_GAP = r"(?:[ \t]+|$)"
_TAB = r"(?:[ ]?\t|[ ]{2})"  # a word processor's, as it is or as a chat shows it
# Word's Symbol and Wingdings bullets are pasted as private-use characters. The last of these is a ticked box.
_SYMBOLS = "•◦▪▫‣●○■⁃∙·・➢➤►▸❖◆◇\uf020-\uf0fd"
_TICKS = "☑☒✅✓✔🗹\uf0fe"
_MARK = re.compile(
    rf"""(?:>[ ]?){{0,4}}(?:
        (?P<ticked>\[[ ]?[xXхХ×✓✔][ ]?\]{_GAP} | [{_TICKS}])
      | (?P<box>\[[ ]{{1,3}}\] | \[\]{_GAP} | [☐□❏❑◻⬜🔲])
      | (?P<bullet>[-*+–—−]{_GAP} | [{_SYMBOLS}] | [o§Øüvq]{_TAB})
      | (?P<circle>o[ ])
      | (?!\d{{1,2}}\.[ ]?(?:0?[1-9]|1[0-2])\.(?:[ ]|\d{{4}}|$))  # a date
        (?P<number>(?:[0-9]{{1,4}}[.)] | \([0-9]{{1,2}}\)){_GAP})
      | (?P<outline>[0-9]{{1,3}}(?:\.[0-9]{{1,3}}){{1,5}}\.?{_TAB})
      | (?P<letter>\(?(?:[a-zA-Z]|[ivx]{{2,7}}|[IVX]{{2,7}})[.)])(?P<gap>[ \t]+)
    )[\ufe0e\ufe0f]?[{_MARGIN}]*""",
    re.VERBOSE,
)
_ROMAN = [
    tens * "x" + ones for tens in range(4) for ones in ["", *["i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix"]]
][1:]
_HEADING = re.compile(r"#{1,6}(?:[ \t].*)?")
_RULE = re.compile(r"[-*_=~—–─━][-*_=~—–─━ ]{2,}|```\w*|<!--.*-->|</?details>|<summary>.*</summary>")
_LABEL = re.compile(r"\*\*[^*]+\*\*|.*:")
_WORD_BULLET = re.compile(f"[{_SYMBOLS}]")


class Entry(NamedTuple):
    line: int  # from 1
    subject: str
    is_ticked: bool = False
    has_mark: bool = False


class Checklist(NamedTuple):
    entries: list[Entry]
    passed_over: list[str]  # headings and rules


def read_checklist(text: str) -> Checklist:
    numbered = [(n, line) for n, raw in enumerate(text.splitlines(), 1) if not is_blank(line := _trimmed(raw))]
    if len(numbered) > 2 * limits.LIST_TASKS:
        limits.check_task_count(len(numbered))
    lines = [line for _, line in numbered]
    letters, has_word_bullets = _letters_in_order(lines), any(map(_WORD_BULLET.match, lines))
    entries = [
        Entry(n, line) if _RULE.fullmatch(line) else _entry(n, line, letters, has_word_bullets) for n, line in numbered
    ]
    has_marks, checklist = any(entry.has_mark for entry in entries), Checklist([], [])
    for entry, following in zip(entries, [*entries[1:], None], strict=False):
        if not entry.has_mark and _is_layout(entry.subject, following, has_marks=has_marks, alone=len(entries) == 1):
            checklist.passed_over.append(entry.subject)
        elif not is_blank(entry.subject):
            checklist.entries.append(entry._replace(subject=entry.subject.replace("\t", " ")))
    return checklist


def _trimmed(line: str) -> str:
    return _ODD_SPACE.sub(" ", line).lstrip(_MARGIN).rstrip()


def _entry(number: int, line: str, letters: set[str], has_word_bullets: bool) -> Entry:
    """A line has at most one number and one box. A second one belongs to its subject."""
    start, seen = 0, set[str]()
    for _ in range(_MOST_MARKS):
        if (mark := _MARK.match(line, start)) is None:
            break
        if mark["letter"] and not ("\t" in mark["gap"] or mark["letter"] in letters):
            break
        if mark["circle"] and (start or not has_word_bullets):
            break
        is_number, is_box = mark["number"] or mark["outline"] or mark["letter"], mark["ticked"] or mark["box"]
        kind = "number" if is_number else "box" if is_box else "bullet"
        if kind != "bullet" and kind in seen:
            break
        seen |= {kind, "ticked"} if mark["ticked"] else {kind}
        start = mark.end()
    return Entry(number, line[start:], "ticked" in seen, bool(seen))


def _letters_in_order(lines: Sequence[str]) -> set[str]:
    """`b.` numbers a line only where there is an `a.`, so that "E. coli" and "(c) 2024" stay whole."""
    found = {word for line in lines for word in line.split(maxsplit=2)[:2]}
    letters: set[str] = set()
    for style in ("{}.", "{})", "({})"):
        for labels in (ascii_lowercase, _ROMAN, ascii_lowercase.upper(), [label.upper() for label in _ROMAN]):
            run = list(takewhile(found.__contains__, map(style.format, labels)))
            if run not in (["A."], ["I."]):  # alone, these are initials
                letters.update(run)
    return letters


def _is_layout(line: str, following: Entry | None, *, has_marks: bool, alone: bool) -> bool:
    if _RULE.fullmatch(line):
        return True
    if _HEADING.fullmatch(line):
        return not (alone and line.startswith("# "))  # "# of seats"
    if following is None:
        return False
    if following.has_mark:
        return bool(_LABEL.fullmatch(line))
    underline = following.subject if len(following.subject) >= 3 and not line.startswith("#") else ""
    return set(underline) == {"="} or (has_marks and set(underline) == {"-"})
