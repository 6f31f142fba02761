"""How a hosted turn ends or is suspended: what is stored, and what people are told."""

from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass
from enum import StrEnum

from taskcard.i18n import Words
from taskcard.service import replies, requests
from taskcard.service.lists import Change
from taskcard.service.replies import FormattedAnswer
from taskcard.service.unfinished import end_subagents
from taskcard.store import chats, inbox
from taskcard.store.inbox import InboxMessage
from taskcard.tasks import interventions, turn_state
from taskcard.tasks.records import Kind, Record
from taskcard.tasks.refusal import Refusal
from taskcard.turns.agent import Suspension
from taskcard.views.components import TextMessage

# A message whose turns keep dying may be what kills them.
MOST_TRIES = 3


class Outcome(StrEnum):
    ANSWERED = "answered"
    WAITING = "waiting"  # for a person, and it goes on later
    FAILED = "failed"
    STOPPED = "stopped"
    INTERRUPTED = "interrupted"  # by a shutdown, a crash or a lost lease
    REMOVED = "removed"


@dataclass(frozen=True, slots=True)
class Ending:
    """All that the transaction which ends a turn stores."""

    outcome: Outcome
    answer: FormattedAnswer | None = None  # of the model, whole or not
    problem: str | None = None  # why the turn did not finish
    reply_to: str | None = None
    history: str | None = None  # if there is a newer one than was saved
    answered: Collection[int] = ()  # the messages that are done with
    suspension: Suspension | None = None
    cut_off: tuple[str, ...] = ()  # tools
    tokens: tuple[int, int] = (0, 0)  # in and out


def close_turn(change: Change, ending: Ending, words: Words) -> Outcome:
    task_list, connection, now = change.task_list, change.connection, change.now
    outcome = Outcome.STOPPED if task_list.turn.stopping and ending.outcome is not Outcome.REMOVED else ending.outcome
    suspension = ending.suspension if outcome is Outcome.WAITING else None
    used = dict(zip(("input_tokens", "output_tokens"), ending.tokens, strict=True))
    task_list.records.append(Record.by(None, Kind.TURN, now, (), "", outcome=outcome, **used))
    if ending.history is not None or suspension:
        history = chats.history(connection, task_list.id) if ending.history is None else ending.history
        chats.save_history(connection, task_list.id, history, suspension.state if suspension else None)
    inbox.drop(connection, task_list.id, ending.answered)
    if suspension:
        _suspend(change, suspension)
        return outcome
    requests.withdraw_unused_approvals(change)
    end_subagents(change, only_unended=ending.outcome is Outcome.ANSWERED)
    turn_state.end(task_list, now, interrupted=ending.outcome is not Outcome.ANSWERED)
    if outcome is Outcome.REMOVED:
        turn_state.unqueue(task_list)
        return outcome
    if ending.answer:
        replies.add_answer(change, ending.answer, ending.reply_to)
    unread = inbox.messages(connection, task_list.id)
    # The model never answered these, so nothing has been done about them that could be done twice.
    if outcome is Outcome.INTERRUPTED and unread and unread[-1].tries < MOST_TRIES:
        turn_state.queue(task_list, now)
    if outcome is Outcome.ANSWERED and interventions.was_freed_unseen(task_list):
        turn_state.queue(task_list, now)
    if task_list.turn.queued_at is None:
        keep_unread(change, unread)
    if text := " ".join(
        filter(None, [_cut_off(ending, words), _remark(change, words, outcome, ending.problem, unread)])
    ):
        replies.add_message(change, TextMessage(text, reply_to=ending.reply_to or last_message_id(unread)))
    return outcome


def keep_unread(change: Change, messages: list[InboxMessage]) -> None:
    """For the next turn. A press of Continue has nothing to say then."""
    inbox.drop(change.connection, change.task_list.id, [each.number for each in messages if each.text is None])
    turn_state.set_unread(change.task_list, any(each.text is not None for each in messages))


def last_message_id(messages: list[InboxMessage]) -> str | None:
    return next((message.message_id for message in reversed(messages) if message.message_id), None)


def _suspend(change: Change, suspension: Suspension) -> None:
    """If a person has spoken since the model decided, nothing is asked, and the turn goes on to hear them."""
    task_list = change.task_list
    requests.withdraw_unused_approvals(change)
    if task_list.turn.queued_at is None:
        for request in suspension.requests:
            if request.tool is None or request.mark == task_list.interventions:
                with suppress(Refusal):  # too many wait, which the model learns when it goes on
                    requests.open_request(change, request, in_process=False)
    turn_state.wait_for_answers(task_list, change.now)


def _remark(
    change: Change, words: Words, outcome: Outcome, problem: str | None, unread: list[InboxMessage]
) -> str | None:
    task_list, say = change.task_list, words.say
    goes_on = task_list.turn.queued_at is not None
    if outcome is Outcome.STOPPED:
        # A card says so itself.
        if not (goes_on or task_list.shows_card) and any(each.text is not None and not each.tries for each in unread):
            return say("The agent has not read your last message. It comes with the next turn.")
        return None
    if outcome is Outcome.ANSWERED or (goes_on and outcome is Outcome.INTERRUPTED):
        return None
    problem = problem or say("I was interrupted before I could finish.")
    if goes_on:
        return problem
    if task_list.shows_card and turn_state.can_continue(task_list, change.now):
        return problem + " " + say("Your tasks are kept. Press Continue on the card, or write to me.")
    return problem + " " + say("Write to me to try again.")


def _cut_off(ending: Ending, words: Words) -> str | None:
    if not ending.cut_off or ending.outcome is Outcome.ANSWERED:
        return None
    tools = ", ".join(ending.cut_off[:5])
    return words.say("Cut off while running: {tools}. Check whether it took effect.", tools=tools)
