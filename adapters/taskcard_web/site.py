"""What every route of the web chat works with."""

import asyncio
from collections import Counter
from typing import Annotated

from fastapi import Depends, HTTPException, Request

from taskcard.access.accounts import PLATFORM
from taskcard.access.flood import RateLimit
from taskcard.chat.protocol import Turns
from taskcard.chat.transcripts import Transcripts
from taskcard.desk.desk import ACTIONS_A_MINUTE, Desk
from taskcard.desk.visit import Connector, Office
from taskcard.service import Lists
from taskcard.views.parts import PanelRoom
from taskcard.views.words import Words, words_for
from taskcard_web.render import Renderer

# An open panel is fetched again with every change, a few times a second at most.
READS_A_MINUTE = 1_200
_CONFIRMATION_ROOM = PanelRoom(items=12, text_units=4_000)


class Site:
    def __init__(
        self, lists: Lists, words: Words, turns: Turns | None, connector: Connector | None, base_url: str
    ) -> None:
        self.lists = lists
        self.base_url = base_url
        self.words = words_for(words.language, "taskcard_web")
        self.desk = Desk(Office(lists, PLATFORM, words, _CONFIRMATION_ROOM, turns=turns, connector=connector))
        self.transcripts = Transcripts(lists)
        self.render = Renderer(self.words, hosting=turns is not None, connectable=connector is not None)
        self.reads, self.writes = RateLimit(READS_A_MINUTE), RateLimit(ACTIONS_A_MINUTE)
        self.streams: Counter[str] = Counter()  # open ones, by user
        self.closing = asyncio.Event()

    @property
    def cookie(self) -> str:
        # Browsers share cookies between ports, and a demo must not sign anyone out of their real server.
        return "taskcard_demo" if self.render.is_demo else "taskcard_session"

    def spend(self, limit: RateLimit, user: str) -> None:
        if not limit.admits(user, self.lists.now()):
            too_fast = self.words.say("That is too fast. The limit is {count} a minute.", count=limit.count)
            raise HTTPException(429, too_fast, {"Retry-After": "60"})


async def site_of(request: Request) -> Site:
    site: Site = request.app.state.site
    return site


TheSite = Annotated[Site, Depends(site_of)]
