"""Who is asking: the session cookie, the CSRF check, and the way to one's own lists only."""

import hmac
from dataclasses import dataclass
from typing import Annotated
from urllib.parse import urlsplit

from fastapi import Depends, HTTPException, Query, Request
from fastapi.responses import RedirectResponse, Response

from taskcard.access import accounts
from taskcard.access.accounts import PLATFORM, Account
from taskcard.desk.visit import Visitor
from taskcard.errors import ListGone
from taskcard.service import Lists
from taskcard.tasks.identity import Person, Scope
from taskcard.tasks.model import Plan
from taskcard_web.site import Site, TheSite

LIST_ID = "^[0-9a-f]{1,14}$"


@dataclass(frozen=True, slots=True)
class Member:
    account: Account
    session: str

    @property
    def csrf_token(self) -> str:
        # Derived from the session, so that every server knows it and none has to store it.
        return hmac.new(self.session.encode(), b"csrf", "sha256").hexdigest()

    @property
    def person(self) -> Person:
        return Person(self.account.name, self.account.user)

    def visitor(self, conversation: str | None) -> Visitor:
        return Visitor(self.account.user, self.account.name, conversation)

    async def own_list(self, lists: Lists, list_id: str) -> Plan:
        """Someone else's list looks exactly like one that was removed."""
        plan = await lists.read(list_id)
        if plan is None or (plan.scope.platform, plan.scope.user) != (PLATFORM, self.account.user):
            raise ListGone("This list was removed.")
        return plan


async def follow_link(request: Request, site: Site, token: str) -> Response:
    """Trade a link's token for a cookie, and take the token out of the address bar."""
    account = await accounts.by_link(site.lists, token)
    if account is None:
        raise HTTPException(401, site.words.say("This sign-in link is not valid, or has expired."))
    site.spend(site.writes, account.user)
    known = await _find(request, site)
    # A session that goes on keeps the browser's other tabs working.
    session = known.session if known and known.account == account else await accounts.sign_in(site.lists, account)
    response = RedirectResponse("./", 303)
    secure = site.base_url.startswith("https:")
    response.set_cookie(site.cookie, session, accounts.SESSION_SECONDS, secure=secure, httponly=True, samesite="lax")
    return response


async def signed_in(request: Request, site: TheSite) -> Member:
    member = await _find(request, site)
    if member is None:
        raise HTTPException(401, site.words.say("You are not signed in."))
    reading = request.method == "GET"
    if not (reading or _is_from_our_page(request, site, member)):
        raise HTTPException(403, site.words.say("This page is out of date, so nothing changed. Please reload it."))
    site.spend(site.reads if reading else site.writes, member.account.user)
    return member


TheMember = Annotated[Member, Depends(signed_in)]


async def conversation(member: TheMember, key: Annotated[str, Query(alias="c")]) -> Scope:
    """The user comes from the session alone, so no key leads into another account."""
    try:
        return Scope(PLATFORM, member.account.user, key)
    except ValueError:
        raise HTTPException(400) from None


TheScope = Annotated[Scope, Depends(conversation)]


async def _find(request: Request, site: Site) -> Member | None:
    session = request.cookies.get(site.cookie)
    account = await accounts.by_session(site.lists, session) if session else None
    return Member(account, session) if account and session else None


def _is_from_our_page(request: Request, site: Site, member: Member) -> bool:
    origin = request.headers.get("origin")
    ours = (request.headers["host"].lower(), urlsplit(site.base_url).netloc.lower())
    if origin is not None and origin.partition("://")[2] not in ours:
        return False
    return hmac.compare_digest(request.headers.get("x-csrf-token", "").encode(), member.csrf_token.encode())
