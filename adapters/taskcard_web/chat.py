"""The web chat, as the server mounts it."""

import logging

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import HTMLResponse, JSONResponse, Response
from fastapi.staticfiles import StaticFiles
from starlette.exceptions import HTTPException

from taskcard.access.allow import AllowList
from taskcard.errors import ListGone, StoreUnavailable
from taskcard.i18n import Words
from taskcard.interactions.context import Connector
from taskcard.service import accounts
from taskcard.service.events import RepeatedEvent
from taskcard.service.lists import ListService
from taskcard.tasks.refusal import Refusal
from taskcard.turns.messages import Output, Turns
from taskcard.views.errors import explain
from taskcard_web import actions, pages
from taskcard_web.guards import Guards
from taskcard_web.state import AppState

log = logging.getLogger(__name__)

BODY_BYTES = 2**20


class WebChat:
    def __init__(
        self,
        lists: ListService,
        words: Words,
        *,
        turns: Turns | None,
        connector: Connector | None,
        base_url: str,
        allow: AllowList | None = None,
    ) -> None:
        self._state = state = AppState(lists, words, turns, connector, base_url, allow or AllowList())
        self.output: Output = state.transcripts
        # Telemetry would record sign-in links, and the text of malformed requests.
        app = FastAPI(
            openapi_url=None,
            redirect_slashes=False,
            max_body_size=BODY_BYTES,
            telemetry={"tracing": False, "metrics": False, "logs": False},
        )
        app.state.chat = state
        app.include_router(pages.router)
        app.include_router(actions.router)
        app.mount("/static", StaticFiles(packages=[("taskcard_web", "static")]))
        for kind in (HTTPException, RequestValidationError, Refusal, ListGone, StoreUnavailable):
            app.add_exception_handler(kind, self._refuse)
        app.add_exception_handler(RepeatedEvent, self._confirm_repeat)
        self.app = Guards(app, base_url, state.words)

    async def local_link(self, name: str = accounts.LOCAL_NAME) -> str:
        """A sign-in link for whoever runs the server. The account is made on first use."""
        await accounts.add(self._state.lists, name)
        return await accounts.link(self._state.lists, name, self._state.base_url)

    def label_as_demo(self) -> None:
        """From now on the page says that its agent is a script, and that nothing is kept."""
        self._state.render.is_demo = True

    def close(self) -> None:
        """End the event streams, which would otherwise hold up a shutdown for ever."""
        self._state.closing.set()

    async def _confirm_repeat(self, _request: Request, _error: Exception) -> Response:
        return JSONResponse({"text": self._state.words.say("That had already gone through."), "repeated": True})

    async def _refuse(self, request: Request, error: Exception) -> Response:
        status, text = _in_words(error, self._state.words)
        headers = error.headers if isinstance(error, HTTPException) else None
        if request.url.path.startswith(("/api/", "/static/")):
            return JSONResponse({"text": text, "refused": True}, status, headers)
        page = self._state.render.refusal(text, signed_out=status == 401, is_lost=status in (400, 404))
        return HTMLResponse(page, status, headers)


def _in_words(error: Exception, words: Words) -> tuple[int, str]:
    match error:
        case Refusal():
            return actions.REFUSED, explain(error, words)
        case ListGone():
            return 404, words.say("This card is outdated, so nothing changed.")
        case StoreUnavailable():
            log.error("%s", error)
            return 503, words.say("The task database is not available. Please try again in a moment.")
        case HTTPException(status_code=404 | 405):
            return error.status_code, words.say("There is no such page.")
        case HTTPException(status_code=413):
            return 413, words.say("That is too long, so nothing changed.")
        case HTTPException() if error.status_code != 400:
            return error.status_code, error.detail
    return 400, words.say("That request is malformed, so nothing changed.")
