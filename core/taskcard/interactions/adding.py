"""Adding what a person typed or pasted, from a command or a form."""

import asyncio

from taskcard.i18n import Words
from taskcard.interactions.context import Declined
from taskcard.service.edits import Editor
from taskcard.tasks import limits
from taskcard.tasks.refusal import Reason, Refusal
from taskcard.text import one_line, shorten
from taskcard.views import receipts
from taskcard.views.actions import Verb
from taskcard.views.checklists import Checklist, read_checklist
from taskcard.views.components import Toast
from taskcard.views.status import id_list

_LONG_TEXT = 4_000
_LINES_NAMED = 3
_LINE_CHARACTERS = 24


async def read(text: str, words: Words) -> Checklist:
    """A long paste takes long enough for others to notice, so it is read on a thread."""
    return await asyncio.to_thread(_read, text, words) if len(text) > _LONG_TEXT else _read(text, words)


def _read(text: str, words: Words) -> Checklist:
    """Refuses all of it for one bad line, so that the mended paste adds nothing twice."""
    checklist = read_checklist(text)
    if not checklist.entries and checklist.passed_over:
        raise Declined(words.say("There is no task in that.") + " " + _passed_over(checklist, words))
    if not checklist.entries:
        raise Refusal("There is nothing to add.", Reason.BLANK)
    for entry in checklist.entries:
        try:
            limits.subject_line(entry.subject, "subject", limits.PERSON_SUBJECT_CHARACTERS)
        except Refusal as refusal:
            if len(checklist.entries) + len(checklist.passed_over) > 1:
                refusal.facts.update(line=entry.line, start=_named(entry.subject, words))
            raise
    return checklist


def add(editor: Editor, checklist: Checklist, words: Words, description: str = "") -> Toast:
    added = editor.add([entry.subject for entry in checklist.entries], description)
    receipt = [receipts.added(added, words)]
    if ticked := [task.id for task, entry in zip(added, checklist.entries, strict=True) if entry.is_ticked]:
        editor.set_state(Verb.DONE, ticked)
        receipt.append(words.say("Ticked, so already done: {ids}.", ids=id_list(ticked)))
    if checklist.passed_over:
        receipt.append(_passed_over(checklist, words))
    return receipts.undoable(" ".join(receipt), editor.task_list, words, added[0].id)


def _passed_over(checklist: Checklist, words: Words) -> str:
    lines = checklist.passed_over
    more = f" +{len(lines) - _LINES_NAMED}" if len(lines) > _LINES_NAMED else ""
    named = ", ".join(_named(line, words) for line in lines[:_LINES_NAMED])
    return words.say("Passed over as a heading or rule: {lines}.", lines=named + more)


def _named(line: str, words: Words) -> str:
    return words.say("“{line}”", line=shorten(one_line(line[: 4 * _LINE_CHARACTERS]), _LINE_CHARACTERS))
