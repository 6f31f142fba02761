"""Clearing up after a turn that does not go on, so that nothing of it looks approved or running."""

from contextlib import suppress

from taskcard.errors import ListGone
from taskcard.service import replies, requests
from taskcard.service.lists import Change
from taskcard.store import conversations, inbox
from taskcard.tasks import notices, turn_state
from taskcard.views import runs as views


def end_subagents(change: Change, *, only_unended: bool = False) -> None:
    """`only_unended` leaves alone one that has reported, even with a task in progress."""
    for list_id in conversations.subagents_at_work(change.connection, change.task_list.id):
        with suppress(ListGone), change.other(list_id) as subagent:
            if not (only_unended and subagent.task_list.turn.lease_until is None):
                turn_state.end(subagent.task_list, change.now, interrupted=True)


def clear_up(change: Change) -> None:
    """For a turn that no process has, so that nobody else will close it."""
    unread = inbox.messages(change.connection, change.task_list.id)
    turn_state.set_unread(change.task_list, any(message.text is not None for message in unread))
    requests.withdraw_unused_approvals(change)
    end_subagents(change)


def end_waiting_turn(change: Change) -> None:
    """Another agent takes the list. A hosted turn that waits ends, even if it has its answers and is about to go on."""
    if change.task_list.turn.waiting:
        turn_state.unqueue(change.task_list)
        turn_state.end(change.task_list, change.now, interrupted=True)
        clear_up(change)


def drop_undelivered(change: Change) -> None:
    """The agent that they were for is gone. They never pass to another, so their writer is told."""
    if count := notices.drop_messages(change.task_list):
        replies.add_message(change, views.undelivered(change.task_list, count, change.words))
