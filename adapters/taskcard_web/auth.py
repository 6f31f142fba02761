"""Who is asking: the session cookie, the CSRF check, and the way to one's own lists only."""

import hmac
from dataclasses import dataclass
from typing import Annotated
from urllib.parse import urlsplit

from fastapi import Depends, HTTPException, Query, Request
from fastapi.responses import RedirectResponse, Response

from taskcard.errors import ListGone
from taskcard.interactions.context import Sender
from taskcard.service import accounts
from taskcard.service.accounts import PLATFORM, Account
from taskcard.service.lists import ListService
from taskcard.service.tokens import digest_of
from taskcard.tasks.identity import Person, Scope
from taskcard.tasks.model import TaskList
from taskcard_web.state import AppState, TheState

LIST_ID = "^[0-9a-f]{1,14}$"
_COOKIES_TRIED = 8


@dataclass(frozen=True, slots=True)
class Member:
    account: Account
    session: str
    cookie: str  # the name of the one that holds the session

    @property
    def csrf_token(self) -> str:
        # Derived from the session, so that every server knows it and none has to store it.
        return hmac.new(self.session.encode(), b"csrf", "sha256").hexdigest()

    @property
    def storage_id(self) -> str:
        """Marks what a browser keeps for this account. A later account of the same name has another."""
        return digest_of(f"{self.account.user} {self.account.created_at}")[:16]

    @property
    def person(self) -> Person:
        return Person(self.account.name, self.account.user)

    def sender(self, conversation: str | None) -> Sender:
        return Sender(self.account.user, self.account.name, conversation)

    async def own_list(self, lists: ListService, list_id: str) -> TaskList:
        """Someone else's list looks exactly like one that was removed."""
        task_list = await lists.read(list_id)
        if task_list is None or (task_list.scope.platform, task_list.scope.user) != (PLATFORM, self.account.user):
            raise ListGone("This list was removed.")
        return task_list


async def follow_link(request: Request, state: AppState, token: str) -> Response:
    """Trade a link's token for a cookie, and take the token out of the address bar."""
    account = await accounts.by_link(state.lists, token)
    known = await _find(request, state)
    if account is None and known:
        return RedirectResponse("./?expired", 303)
    if account is None:
        raise HTTPException(401, state.words.say("This sign-in link is not valid, or has expired."))
    _admit(state, account)
    state.spend(state.writes, account.user)
    # A session that goes on keeps the browser's other tabs working.
    session = known.session if known and known.account == account else await accounts.sign_in(state.lists, account)
    response = RedirectResponse("./", 303)
    secure = state.base_url.startswith("https:")
    # Each demo has a port of its own, and its cookies would pile up.
    seconds = None if state.render.is_demo else accounts.SESSION_SECONDS
    response.set_cookie(state.cookie, session, seconds, secure=secure, httponly=True, samesite="lax")
    if known and known.cookie != state.cookie:  # or signing out would uncover the earlier session
        response.delete_cookie(known.cookie)
    return response


async def signed_in(request: Request, state: TheState) -> Member:
    member = await _find(request, state)
    if member is None:
        raise HTTPException(401, state.words.say("You are not signed in."))
    _admit(state, member.account)
    reading = request.method == "GET"
    if not (reading or _is_from_our_page(request, state, member)):
        raise HTTPException(403, state.words.say("This page is out of date, so nothing changed. Please reload it."))
    state.spend(state.reads if reading else state.writes, member.account.user)
    return member


TheMember = Annotated[Member, Depends(signed_in)]


async def conversation(member: TheMember, key: Annotated[str, Query(alias="c")]) -> Scope:
    """The user comes from the session alone, so no key leads into another account."""
    try:
        return Scope(PLATFORM, member.account.user, key)
    except ValueError:
        raise HTTPException(400) from None


TheScope = Annotated[Scope, Depends(conversation)]


def _admit(state: AppState, account: Account) -> None:
    if state.allow.denies(Scope(PLATFORM, account.user, "-")):
        raise HTTPException(403, state.words.say("You are not allowed to use this bot."))


async def _find(request: Request, state: AppState) -> Member | None:
    """A session also counts under another cookie's name: the server's address may have changed since it began."""
    names = [name for name in reversed(request.cookies) if name.startswith(state.cookie_prefix)]
    for name in sorted(names, key=lambda name: name != state.cookie)[:_COOKIES_TRIED]:
        if account := await accounts.by_session(state.lists, request.cookies[name]):
            return Member(account, request.cookies[name], name)
    return None


def _is_from_our_page(request: Request, state: AppState, member: Member) -> bool:
    origin = request.headers.get("origin")
    ours = (request.headers["host"].lower(), urlsplit(state.base_url).netloc.lower())
    if origin is not None and origin.partition("://")[2] not in ours:
        return False
    return hmac.compare_digest(request.headers.get("x-csrf-token", "").encode(), member.csrf_token.encode())
