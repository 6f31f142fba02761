"""A run's life: started with a list's token, alive while its process reports, and ended or lost."""

import secrets
from collections.abc import Collection
from contextlib import suppress
from dataclasses import replace

from taskcard.errors import ListGone
from taskcard.service import replies, requests, unfinished
from taskcard.service.lists import Change, ListService, user_topic
from taskcard.service.transcripts import new_conversation
from taskcard.store import runs as stored
from taskcard.store import tokens
from taskcard.store.tokens import Token
from taskcard.tasks import limits, turn_state
from taskcard.tasks.identity import Address
from taskcard.tasks.model import Driver, TaskList
from taskcard.tasks.refusal import Refusal
from taskcard.tasks.requests import Decision, Result
from taskcard.tasks.runs import Run, RunState
from taskcard.views import runs as views

REPORT_SECONDS = 10.0
SILENT_SECONDS = 35.0
MOST_LIVE = 10  # of one list's tokens, as are the next two
FAILED_CARDS = 10
ENDED_KEPT = 30


def start(change: Change, token: Token, digest: str, title: str, *, is_agent: bool) -> None:
    """`change` is of the list that `token` opens. `digest` is that of the run's own token."""
    parent, now = change.task_list, change.now
    if parent.run:
        raise Refusal("A run cannot start another. Use `taskcard step` inside it.")
    title = limits.subject_line(title, "The title", limits.TITLE_CHARACTERS)
    _make_room(change, title)
    # The web chat and the terminal show one list to a conversation, so there a run is a conversation of its own.
    own = Address(replace(parent.scope, conversation=new_conversation()))
    with change.other(own if parent.scope.is_local else Address(parent.scope, run=secrets.token_hex(6))) as inside:
        run = inside.task_list
        run.run, run.run_of, run.run_until, run.title = (
            Run(title, is_agent, now),
            parent.id,
            now + SILENT_SECONDS,
            title,
        )
        run.display_name, run.groups, run.is_direct = parent.display_name, parent.groups, parent.is_direct
        run.shared, run.active_at, run.connected_until = parent.shared, now, token.expires_at
        tokens.add(change.connection, digest, run.id, now, token.expires_at, token.digest)
        turn_state.hand_to(run, Driver.HOOKED, now)
        if not is_agent:
            turn_state.begin(run, Driver.HOOKED, None, now)
    change.wake(user_topic(parent.scope.platform, parent.scope.user))


def report(change: Change) -> None:
    """The process is alive. One that was taken for lost, as after a laptop's sleep, is back."""
    task_list, now = change.task_list, change.now
    run = _unended(task_list)
    task_list.run, task_list.run_until = run._replace(state=RunState.LIVE), now + SILENT_SECONDS
    task_list.closed &= run.is_live
    if task_list.in_turn(now):
        turn_state.renew(task_list, now)
    elif not (run.is_agent or task_list.turn.stopping):
        turn_state.resume(task_list, Driver.HOOKED, None, now)


def must_end(task_list: TaskList) -> bool:
    """Stop ends a command. An agent's hooks end its turn, and the person at its terminal goes on from there."""
    return task_list.run is not None and not task_list.run.is_agent and task_list.turn.stopping


def end(change: Change, exit_code: int) -> None:
    _unended(change.task_list)
    state = RunState.STOPPED if must_end(change.task_list) else RunState.FAILED
    _settle(change, state if exit_code else RunState.SUCCEEDED, exit_code)


def disconnect(change: Change, revoked: Collection[str]) -> None:
    """Before these tokens of the list go: end the runs that they started, or the list's own."""
    if change.task_list.run and not change.task_list.run.is_over and revoked:
        _settle(change, RunState.STOPPED)
    for list_id in stored.started_by(change.connection, change.task_list.id):
        if any(token.parent in revoked for token in tokens.live(change.connection, change.now, list_id)):
            with change.other(list_id) as inside:
                _settle(inside, RunState.STOPPED)


def share(change: Change) -> None:
    """Runs are shared as their list is."""
    for list_id in stored.started_by(change.connection, change.task_list.id):
        with change.other(list_id) as inside:
            inside.task_list.shared = change.task_list.shared


def has_had_runs(change: Change) -> bool:
    return stored.any_started_by(change.connection, change.task_list.id)


async def notice_silent(lists: ListService) -> None:
    def edit(change: Change) -> None:
        if (until := change.task_list.run_until) is not None and until <= change.now:
            _settle(change, RunState.LOST)

    for list_id in await lists.database.read(lambda connection: stored.silent(connection, lists.now())):
        with suppress(ListGone):
            await lists.change(list_id, edit)


def _settle(change: Change, state: RunState, exit_code: int | None = None) -> None:
    task_list, now = change.task_list, change.now
    before = _unended(task_list)
    is_lost, was_stopping = state is RunState.LOST, must_end(task_list)
    task_list.run = before._replace(state=state, exit_code=exit_code, loss_told=before.loss_told or is_lost)
    task_list.run_until, task_list.active_at = None, now
    task_list.close_requests(task_list.requests, Decision(Result.WITHDRAWN))
    requests.withdraw_unused_approvals(change)
    unfinished.end_subagents(change)
    turn_state.end(task_list, now, interrupted=True)
    if is_lost and was_stopping:
        turn_state.keep_stop(task_list)
    task_list.alert, task_list.announced = None, ()  # the line below is the one mention
    task_list.closed |= state in (RunState.SUCCEEDED, RunState.STOPPED)
    if not (is_lost and before.loss_told):
        replies.add_message(change, views.ending(task_list, change.words))
    unfinished.drop_undelivered(change)
    if not is_lost:
        _revoke(change)


def _revoke(change: Change) -> None:
    tokens.remove_all(change.connection, change.task_list.id)
    change.task_list.connected_until = None


def _make_room(change: Change, title: str) -> None:
    kept = stored.kept_of(change.connection, change.task_list.id)
    if sum(run.is_live for run in kept) >= MOST_LIVE:
        raise Refusal(f"At most {MOST_LIVE} runs can be live in one conversation. Wait for one to end.")
    cards, ended = 0, []
    for run in (run for run in kept if not run.is_live):
        if not run.closed and cards < FAILED_CARDS and run.title != title:
            cards += 1
            continue
        if not run.closed:
            with change.other(run.list_id) as inside:
                inside.task_list.closed = True
        ended.append(run.list_id)
    stored.remove(change.connection, ended[ENDED_KEPT:], change.now)


def _unended(task_list: TaskList) -> Run:
    if task_list.run is None or task_list.run.is_over:
        raise Refusal("This token is not that of a live run.")
    return task_list.run
