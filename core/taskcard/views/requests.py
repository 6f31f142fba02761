"""A request as people see it: its message in the chat, and the private screen on which it is read whole."""

from collections.abc import Sequence

from taskcard.i18n import Words
from taskcard.tasks.model import TaskList
from taskcard.tasks.requests import Decision, Request, Result
from taskcard.text import drawn, in_parts, one_line, shorten, utf16_units
from taskcard.views.actions import Action, Origin, Verb
from taskcard.views.components import Button, Form, Item, Mention, PanelLimits, Screen, Style, TextMessage

# What a TextMessage holds on every platform, in UTF-16 units.
CODE_UNITS = 1_200
_QUESTION_UNITS = 450
_SUBJECT_UNITS = 100
_ANSWER_UNITS = 100
_LABEL_UNITS = 40
_LINES_UNITS = 500


def request_message(
    task_list: TaskList, request: Request, words: Words, now: float, mentions: Sequence[Mention] = ()
) -> TextMessage:
    """`mentions` are those who can answer. Arguments are shown only where nobody but the list's user reads."""
    decision, is_private = request.decision_at(now), task_list.is_direct or task_list.scope.is_local
    if request.tool is None:
        text, code = shorten(drawn(request.text), _QUESTION_UNITS, utf16_units), _long_options(request)
        is_whole = text == drawn(request.text)
    else:
        is_whole = is_private and utf16_units(request.text) <= CODE_UNITS
        text, code = _may_i(request, words), request.text if is_whole else ""
    if decision:
        return TextMessage(f"{text}\n{outcome(request, decision, words)}", code=code if request.tool else "")
    buttons = _answer_buttons(request, words, Origin.CARD) if is_whole or request.tool is None else []
    if is_whole and (note := _grant_note(request, words)):
        text += f"\n{note}"
    if not is_whole:
        buttons.insert(0, review_button(task_list.id, request.id, request.task_id, words))
        buttons += [_deny(request, words, Origin.CARD)] if request.tool else []
    if (
        request.approvers is not None
        and task_list.scope.user.lower() not in request.approvers
        and (is_private or not mentions)
    ):
        text += "\n" + words.say(
            "Only an approver can answer this, and none can see this chat. Ask again where one can."
        )
    return TextMessage(text, tuple(mentions), code, tuple(buttons))


def review_screen(request: Request, words: Words, room: PanelLimits, part: int) -> Screen:
    parts = in_parts(request.text if request.tool else drawn(request.text), room.text_units - _LINES_UNITS)
    part = min(part, len(parts) - 1)
    lines = [*filter(None, (_may_i(request, words), _grant_note(request, words)))] if request.tool else []
    lines += [words.say("Part {part} of {parts}", part=part + 1, parts=len(parts))] if len(parts) > 1 else []
    steps = [(words.say("◀ Earlier text"), part - 1), (words.say("Read on ▶"), part + 1)]
    reading = [
        _button(request, label, Verb.REVIEW, Origin.LIST, page=to) for label, to in steps if 0 <= to < len(parts)
    ]
    answers = _answer_buttons(request, words, Origin.LIST)
    item = Item(words.say("Arguments"), code=parts[part]) if request.tool else Item(parts[part], _long_options(request))
    rows = tuple(tuple(row) for row in (reading, answers[:4], answers[4:]) if row)
    return Screen(words.say("Approval") if request.tool else words.say("Question"), tuple(lines), (item,), rows)


def closed_screen(request: Request, decision: Decision, words: Words) -> Screen:
    title = words.say("Approval") if request.tool else words.say("Question")
    return Screen(title, (*([_may_i(request, words)] if request.tool else []), outcome(request, decision, words)))


def answer_form(request: Request, words: Words, data: str) -> Form:
    hint = shorten(one_line(request.text), 100, utf16_units)
    return Form(words.say("Question"), words.say("Your answer"), data, hint, multiline=True)


def review_button(list_id: str, request_id: str, task_id: int | None, words: Words) -> Button:
    label = _numbered(words.say("Review"), task_id)
    return Button(label, Action(Verb.REVIEW, list_id, key=request_id).data, "primary")


def _grant_note(request: Request, words: Words) -> str:
    """Goes wherever both Approve buttons do, since their labels alone do not tell them apart."""
    if not (request.tool and request.may_grant):
        return ""
    return words.say(
        "“Approve {id}” allows this one call. "
        "“Approve for #{id}” allows every call of this tool until task #{id} ends.",
        id=request.task_id,
    )


def outcome(request: Request | None, decision: Decision, words: Words) -> str:
    name = shorten(drawn(decision.name), 64, utf16_units)
    match decision.result:
        case Result.GRANTED if request:
            return words.say("✅ {name} approved it, and this tool until #{id} ends.", name=name, id=request.task_id)
        case Result.APPROVED | Result.GRANTED:
            return words.say("✅ {name} approved it.", name=name)
        case Result.DENIED:
            return words.say("🚫 {name} denied it, so it was not run.", name=name)
        case Result.ANSWERED if request and decision.text in request.options:
            return f"✅ {name}: {shorten(drawn(decision.text), _ANSWER_UNITS, utf16_units)}"
        case Result.ANSWERED:  # words from a form are as private as the form
            return words.say("✅ {name} answered.", name=name)
        case Result.EXPIRED:
            return words.say("⌛ Nobody answered in time.")
    if name:
        return words.say("↩️ Withdrawn, because {name} stopped the agent or changed the plan.", name=name)
    return words.say("↩️ Withdrawn: the agent no longer waits for this.")


def _may_i(request: Request, words: Words) -> str:
    tool = shorten(one_line(request.tool or ""), _SUBJECT_UNITS, utf16_units)
    if request.task_id is None:
        return words.say("May I run {tool}?", tool=tool)
    subject = shorten(drawn(request.task_subject), _SUBJECT_UNITS, utf16_units)
    return words.say("May I run {tool} for #{id} {subject}?", tool=tool, id=request.task_id, subject=subject)


def _answer_buttons(request: Request, words: Words, place: Origin) -> list[Button]:
    if request.tool:
        approve = _button(request, _numbered(words.say("Approve"), request.task_id), Verb.APPROVE, place, "primary")
        grant = _button(request, words.say("Approve for #{id}", id=request.task_id), Verb.GRANT, place)
        return [approve, *([grant] if request.may_grant else []), _deny(request, words, place)]
    numbered = bool(_long_options(request))
    labels = [f"{n}. {option}" if numbered else option for n, option in enumerate(map(drawn, request.options), 1)]
    options = [
        _button(request, shorten(label, _LABEL_UNITS, utf16_units), Verb.CHOOSE, place, page=number)
        for number, label in enumerate(labels, 1)
    ]
    return [*options, _button(request, words.say("Other…") if options else words.say("Answer…"), Verb.ANSWER, place)]


def _long_options(request: Request) -> str:
    """Written out, if a button cannot show one of them whole."""
    if all(utf16_units(option) <= _LABEL_UNITS for option in request.options):
        return ""
    return "\n".join(f"{number}. {drawn(option)}" for number, option in enumerate(request.options, 1))


def _deny(request: Request, words: Words, place: Origin) -> Button:
    return _button(request, _numbered(words.say("Deny"), request.task_id), Verb.DENY, place)


def _numbered(label: str, task_id: int | None) -> str:
    return label if task_id is None else f"{label} {task_id}"


def _button(request: Request, label: str, verb: Verb, place: Origin, style: Style = "plain", page: int = 0) -> Button:
    return Button(label, Action(verb, request.list_id, place=place, page=page, key=request.id).data, style)
