"""Clearing up after a turn that does not go on, so that nothing of it looks approved or running."""

from taskcard.service import requests
from taskcard.service.lists import Change
from taskcard.store import conversations, inbox
from taskcard.tasks import turn_state


def end_subagents(change: Change, *, only_unended: bool = False) -> None:
    """`only_unended` leaves alone one that has reported, even with a task in progress."""
    for list_id in conversations.subagents_at_work(change.connection, change.task_list.id):
        opened = change.store.open(change.connection, list_id, lock=True)
        if opened and not (only_unended and opened.task_list.turn.lease_until is None):
            turn_state.end(opened.task_list, change.now, interrupted=True)
            change.store.save(change.connection, opened, change.now)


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
