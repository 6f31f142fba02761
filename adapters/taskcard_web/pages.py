"""What a browser reads. Nothing here changes a list, or creates one."""

import asyncio
from functools import partial
from typing import Annotated

from fastapi import APIRouter, Query, Request
from fastapi.responses import HTMLResponse, JSONResponse, Response

from taskcard.interactions.buttons import FILTER_CHARACTERS
from taskcard.service import queries
from taskcard.service.accounts import PLATFORM
from taskcard.service.events import RepeatedEvent
from taskcard.service.transcripts import new_conversation
from taskcard.tasks.changes import existing
from taskcard.tasks.identity import Address
from taskcard.views.search import matching
from taskcard_web import auth, retries
from taskcard_web.auth import LIST_ID, TheMember, TheScope
from taskcard_web.live import EventStream
from taskcard_web.rows import LOG_ROWS
from taskcard_web.snapshot import MESSAGES, take_snapshot
from taskcard_web.state import TheState

router = APIRouter()

ListId = Annotated[str, Query(alias="list", pattern=LIST_ID)]
Filter = Annotated[str, Query(max_length=FILTER_CHARACTERS)]
Number = Annotated[int, Query(ge=0, le=2**53)]


@router.get("/")
async def page(
    request: Request,
    state: TheState,
    token: str | None = None,
    c: str | None = None,
    new: str | None = None,
    expired: str | None = None,
) -> Response:
    if token is not None:
        return await auth.follow_link(request, state, token)
    member = await auth.signed_in(request, state)
    if not c:
        latest = await state.transcripts.conversations(PLATFORM, member.account.user, 1) if new is None else []
        c = latest[0].key if latest else new_conversation()
    scope = await auth.conversation(member, c)
    snapshot, draft = await take_snapshot(state.lists, scope), state.transcripts.draft_of(scope)
    notice = (
        ""
        if expired is None
        else state.words.say(
            "That link is no longer valid. You are still signed in as {name}.", name=member.account.name
        )
    )
    html = partial(
        state.render.page,
        snapshot,
        draft,
        name=member.account.name,
        storage_id=member.storage_id,
        csrf_token=member.csrf_token,
        notice=notice,
    )
    return await state.render.on_thread(scope.user, lambda: HTMLResponse(html()))


@router.get("/api/session")
async def session(state: TheState, member: TheMember) -> dict[str, str | float]:
    return {"csrf": member.csrf_token, "now": state.lists.now()}


@router.get("/api/arrived")
async def arrived(
    state: TheState, member: TheMember, key: Annotated[str, Query(pattern=retries.KEY)]
) -> dict[str, bool]:
    """Whether the request with this key has taken effect."""
    try:
        await retries.event_of(state, member, key).refuse_repeat()
    except RepeatedEvent:
        return {"arrived": True}
    return {"arrived": False}


@router.get("/api/events")
async def events(state: TheState, member: TheMember, scope: TheScope) -> Response:
    return EventStream(state, member, scope)


@router.get("/api/messages")
async def earlier_messages(state: TheState, scope: TheScope, before: Number) -> Response:
    found = await state.transcripts.messages(scope, MESSAGES + 1, before)
    shown, earlier = found[-MESSAGES:], len(found) > MESSAGES
    return await state.render.on_thread(
        scope.user, lambda: JSONResponse({"html": state.render.messages(shown), "earlier": earlier})
    )


@router.get("/api/panel")
async def panel(
    state: TheState,
    scope: TheScope,
    q: Filter = "",
    page: Number = 0,
    around: int | None = None,
) -> dict[str, str]:
    task_list, subagents = await queries.with_subagents(state.lists, scope)
    return {
        "html": await asyncio.to_thread(state.render.panel, task_list, subagents, state.lists.now(), q, page, around)
    }


@router.get("/api/log")
async def log(state: TheState, scope: TheScope, page: Number = 0) -> dict[str, str]:
    task_list = await state.lists.read(Address(scope))
    found = await queries.log(state.lists, task_list.id if task_list else "", LOG_ROWS, page)
    return {"html": await asyncio.to_thread(state.render.log, found)}


@router.get("/api/editor")
async def editor(state: TheState, member: TheMember, list_id: ListId, task: Number) -> dict[str, str]:
    task_list = await member.own_list(state.lists, list_id)
    return {"html": await asyncio.to_thread(state.render.editor, task_list, existing(task_list, task))}


@router.get("/api/matches")
async def matches(state: TheState, member: TheMember, list_id: ListId, q: Filter) -> dict[str, list[int]]:
    task_list = await member.own_list(state.lists, list_id)
    return {
        "ids": [task.id for task in await state.render.on_thread(member.account.user, partial(matching, task_list, q))]
    }


@router.get("/api/subagent")
async def subagent(state: TheState, member: TheMember, list_id: ListId) -> dict[str, str]:
    task_list = await member.own_list(state.lists, list_id)
    root = await state.lists.read(task_list.root_id) if task_list.root_id else None
    return {"html": await asyncio.to_thread(state.render.subagent, task_list, root, state.lists.now())}
