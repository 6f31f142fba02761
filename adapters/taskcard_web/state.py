"""What every route of the web chat works with."""

import asyncio
from collections import Counter
from typing import Annotated

from fastapi import Depends, HTTPException, Request

from taskcard.access.allow import AllowList
from taskcard.access.rate_limit import RateLimit
from taskcard.i18n import Words, words_for
from taskcard.interactions.context import Connector, PlatformContext
from taskcard.interactions.dispatcher import ACTIONS_A_MINUTE, Dispatcher
from taskcard.service.accounts import PLATFORM
from taskcard.service.lists import ListService
from taskcard.service.tokens import digest_of
from taskcard.service.transcripts import Transcripts
from taskcard.turns.messages import Turns
from taskcard.views.components import PanelLimits
from taskcard_web.render import Renderer

# An open panel is fetched again with every change, a few times a second at most.
READS_A_MINUTE = 1_200
_CONFIRMATION_ROOM = PanelLimits(items=12, text_units=4_000)


class AppState:
    def __init__(
        self,
        lists: ListService,
        words: Words,
        turns: Turns | None,
        connector: Connector | None,
        base_url: str,
        allow: AllowList,
    ) -> None:
        self.lists = lists
        self.base_url = base_url
        self.allow = allow  # only what it denies counts here
        self.words = words_for(words.language, "taskcard_web")
        self.dispatcher = Dispatcher(
            PlatformContext(
                lists, PLATFORM, words, _CONFIRMATION_ROOM, turns=turns, connector=connector, answers_repeats=True
            )
        )
        self.transcripts = Transcripts(lists)
        self.render = Renderer(self.words, hosting=turns is not None, connectable=connector is not None)
        self.reads, self.writes = RateLimit(READS_A_MINUTE), RateLimit(ACTIONS_A_MINUTE)
        self.streams: Counter[str] = Counter()  # open ones, by user
        self.closing = asyncio.Event()

    @property
    def cookie_prefix(self) -> str:
        return "taskcard_demo" if self.render.is_demo else "taskcard_session"

    @property
    def cookie(self) -> str:
        # Browsers share cookies between ports, so each server sets one of its own.
        return f"{self.cookie_prefix}_{digest_of(self.base_url)[:8]}"

    def spend(self, limit: RateLimit, user: str) -> None:
        if not limit.admits(user, self.lists.now()):
            too_fast = self.words.say("That is too fast. The limit is {count} a minute.", count=limit.count)
            raise HTTPException(429, too_fast, {"Retry-After": "60"})


async def state_of(request: Request) -> AppState:
    state: AppState = request.app.state.chat
    return state


TheState = Annotated[AppState, Depends(state_of)]
