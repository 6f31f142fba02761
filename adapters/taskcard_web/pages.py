"""What a browser reads. Nothing here changes a list, or creates one."""

import asyncio
from typing import Annotated

from fastapi import APIRouter, Query, Request
from fastapi.responses import HTMLResponse, Response

from taskcard.access.accounts import PLATFORM
from taskcard.chat.transcripts import new_conversation
from taskcard.desk.presses import FILTER_CHARACTERS
from taskcard.tasks.changes import existing
from taskcard_web import members
from taskcard_web.live import EventStream
from taskcard_web.members import LIST_ID, TheMember, TheScope
from taskcard_web.site import TheSite
from taskcard_web.snapshot import MESSAGES, take_snapshot

router = APIRouter()

ListId = Annotated[str, Query(alias="list", pattern=LIST_ID)]
Number = Annotated[int, Query(ge=0, le=2**53)]


@router.get("/")
async def page(
    request: Request, site: TheSite, token: str | None = None, c: str | None = None, new: str | None = None
) -> Response:
    if token is not None:
        return await members.follow_link(request, site, token)
    member = await members.signed_in(request, site)
    if not c:
        latest = await site.transcripts.conversations(PLATFORM, member.account.user, 1) if new is None else []
        c = latest[0].key if latest else new_conversation()
    scope = await members.conversation(member, c)
    snapshot, draft = await take_snapshot(site.lists, scope), site.transcripts.draft_of(scope)
    name, csrf_token = member.account.name, member.csrf_token
    return HTMLResponse(await asyncio.to_thread(site.render.page, snapshot, draft, name=name, csrf_token=csrf_token))


@router.get("/api/session")
async def session(site: TheSite, member: TheMember) -> dict[str, str | float]:
    return {"csrf": member.csrf_token, "now": site.lists.now()}


@router.get("/api/events")
async def events(site: TheSite, member: TheMember, scope: TheScope) -> Response:
    return EventStream(site, member, scope)


@router.get("/api/messages")
async def earlier_messages(site: TheSite, scope: TheScope, before: Number) -> dict[str, str | bool]:
    found = await site.transcripts.messages(scope, MESSAGES + 1, before)
    return {"html": await asyncio.to_thread(site.render.messages, found[-MESSAGES:]), "earlier": len(found) > MESSAGES}


@router.get("/api/panel")
async def panel(
    site: TheSite,
    scope: TheScope,
    q: Annotated[str, Query(max_length=FILTER_CHARACTERS)] = "",
    page: Number = 0,
    around: int | None = None,
) -> dict[str, str]:
    plan, subagents = await site.lists.database.read(lambda c: site.lists.load_with_subagents(c, scope))
    return {"html": await asyncio.to_thread(site.render.panel, plan, subagents, q, page, around)}


@router.get("/api/editor")
async def editor(site: TheSite, member: TheMember, list_id: ListId, task: Number) -> dict[str, str]:
    plan = await member.own_list(site.lists, list_id)
    return {"html": await asyncio.to_thread(site.render.editor, plan, existing(plan, task))}


@router.get("/api/subagent")
async def subagent(site: TheSite, member: TheMember, list_id: ListId) -> dict[str, str]:
    return {"html": await asyncio.to_thread(site.render.subagent, await member.own_list(site.lists, list_id))}
