"""A list's log in people's words."""

from collections.abc import Sequence

from taskcard.i18n import Words
from taskcard.tasks.model import Status, TaskList
from taskcard.tasks.records import Diff, Kind, Record
from taskcard.tasks.requests import Result
from taskcard.text import one_line, shorten, utf16_units
from taskcard.views import receipts
from taskcard.views.actions import Action, Origin, Verb
from taskcard.views.card import SEPARATOR
from taskcard.views.components import Button, PanelLimits, Screen
from taskcard.views.layout import pager
from taskcard.views.status import short_name

RECORDS_A_PAGE = 12
_TEXT_UNITS = 80
_STATUS_VERBS = {Status.PENDING: Verb.REOPEN, Status.IN_PROGRESS: Verb.START, Status.COMPLETED: Verb.DONE}


def log_screen(
    task_list: TaskList, records: Sequence[Record], page: int, total: int, words: Words, room: PanelLimits, now: float
) -> Screen:
    def button(label: str, verb: Verb, to: int) -> Button:
        return Button(label, Action(verb, task_list.id, place=Origin.LIST, page=to).data)

    lines = (SEPARATOR.join([ago(now - r.at, words), who(r, words), deed(r, words)]) for r in records)
    fitted = tuple(shorten(line, room.text_units // RECORDS_A_PAGE - 1, utf16_units) for line in lines)
    steps = tuple(button(label, Verb.LOG, to) for label, to in pager(page, total, RECORDS_A_PAGE, words))
    rows = (steps, (button(words.say("◀ Back"), Verb.SHOW, 0),))
    return Screen(
        words.say("Log"), fitted or (words.say("Nothing has happened here yet."),), (), tuple(filter(None, rows))
    )


def ago(seconds: float, words: Words) -> str:
    """We do not know the reader's time zone."""
    minutes = int(max(0, seconds) // 60)
    if minutes >= 48 * 60:
        return words.say("{n} d ago", n=minutes // (24 * 60))
    if minutes >= 120:
        return words.say("{n} h ago", n=minutes // 60)
    return words.say("{n} min ago", n=minutes) if minutes else words.say("just now")


def who(record: Record, words: Words) -> str:
    return f"👤 {short_name(record.name)}" if record.user else words.say("🤖 agent")


def deed(record: Record, words: Words) -> str:
    text = _deed(record, words)
    return words.say("Undid a change. {what}", what=text) if record.facts.get("undo") else text


def _deed(record: Record, words: Words) -> str:
    say, facts, ids = words.say, record.facts, receipts.named(record.diffs, record.left_out)
    call = _short(facts.get("tool") or say("a question")) + (f" (#{facts['task']})" if facts.get("task") else "")
    match record.kind:
        case Kind.ADDED:
            return say("Added: {ids}.", ids=ids)
        case Kind.DELETED:
            return say("Deleted: {ids}.", ids=ids)
        case Kind.CHANGED:
            return _change(record.diffs[0], words)
        case Kind.PAUSED:
            return say("Back to pending with the end of the turn: {ids}.", ids=ids)
        case Kind.CLEARED:
            return say("Finished, and cleared away: {ids}.", ids=ids)
        case Kind.STOPPED:
            return say("Stopped the agent.")
        case Kind.TITLED:
            return say("Title: {title}", title=_short(record.text)) if record.text else say("The title is gone.")
        case Kind.SET:
            return {
                "shared": say("Shared the card."),
                "team": say("Made this the team's list."),
                "private": say("Stopped sharing."),
                "closed": say("Closed the card."),
            }[facts["setting"]]
        case Kind.ASKED:
            return say("Asked: {call}.", call=call)
        case Kind.CALLED:
            return say("Ran: {call}.", call=call)
        case Kind.DECIDED:
            return {
                Result.APPROVED: say("Approved: {ids}.", ids=call),
                Result.GRANTED: say("Approved for the whole task: {call}.", call=call),
                Result.DENIED: say("Denied: {call}.", call=call),
                Result.ANSWERED: say("Answered: {call}.", call=call),
                Result.WITHDRAWN: say("Withdrawn: {call}.", call=call),
                Result.EXPIRED: say("Expired: {call}.", call=call),
            }[facts["result"]]
        case Kind.TURN:
            tokens = say("Tokens: {input_tokens} in, {output_tokens} out.", **facts)
            return say("The turn ended.") + (f" {tokens}" if facts["input_tokens"] or facts["output_tokens"] else "")
    return _short(record.text)


def _change(diff: Diff, words: Words) -> str:
    say, before, after, ids = words.say, diff.before, diff.after, receipts.named([diff])
    if after.get("failure"):
        return say("Failed: {ids}: {reason}", ids=ids, reason=_short(after["failure"]))
    if verb := _verb(diff):
        return receipts.state_set(verb, [diff], words)
    if after.get("sign_off"):
        return say("Needs approval: {ids}.", ids=ids)
    if "subject" in after:
        return say("Renamed {ids}, from “{old}”.", ids=ids, old=_short(before["subject"]))
    if "owner" in after:
        return say("Owner of {ids}: {name}.", ids=ids, name=short_name(after["owner"] or say("nobody")))
    return say("Edited: {ids}.", ids=ids)


def _verb(diff: Diff) -> Verb | None:
    after = diff.after
    if after.get("held_by") or after.get("skipped"):
        return Verb.SKIP if after.get("skipped") else Verb.HOLD
    if after.get("sign_off") or after.get("assignee"):
        return None
    if "status" in after:
        return _STATUS_VERBS[after["status"]]
    ended = {"sign_off": Verb.APPROVE, "held_by": Verb.RELEASE, "failure": Verb.RETRY}
    return next((verb for field, verb in ended.items() if field in after), None)


def _short(text: str) -> str:
    return shorten(one_line(text), _TEXT_UNITS, utf16_units)
