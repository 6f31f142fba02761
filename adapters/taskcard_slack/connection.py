"""The server's own Slack app: Socket Mode, or signed events over HTTP."""

import asyncio
from collections.abc import Mapping

import aiohttp
from slack_bolt.adapter.socket_mode.aiohttp import AsyncSocketModeHandler
from slack_bolt.async_app import AsyncApp, AsyncBoltRequest
from slack_bolt.authorization import AuthorizeResult
from slack_sdk.signature import SignatureVerifier
from slack_sdk.web.async_client import AsyncWebClient

from taskcard.platform import Finding, HttpAnswer, Intake, SetupError, Unavailable
from taskcard_slack import doctor
from taskcard_slack.client import TIMEOUT_SECONDS, Api, Identity, sdk_log
from taskcard_slack.handlers import Handlers
from taskcard_slack.modals import PANEL_LIMITS
from taskcard_slack.transport import SlackTransport

CHECK_SECONDS = 1.0
# The SDK reconnects by itself, but would go on for ever with a revoked token. It gets this many checks to succeed.
CHECKS_WHILE_DOWN = 10


class SlackConnection:
    panel_limits = PANEL_LIMITS
    exclusive = None  # Slack sends each event to just one of an app's sockets

    def __init__(
        self,
        bot_token: str,
        *,
        app_token: str | None = None,
        signing_secret: str | None = None,
        api_url: str | None = None,
    ) -> None:
        self._api = Api(AsyncWebClient(bot_token, api_url or AsyncWebClient.BASE_URL, TIMEOUT_SECONDS))
        self._app_token = (app_token or "").strip()
        secret = (signing_secret or "").strip()
        self._verifier = SignatureVerifier(secret) if secret else None
        self._app: AsyncApp | None = None
        self.transport = SlackTransport(self._api)
        self.is_listening = False

    async def open(self, intake: Intake) -> None:
        if not self._app_token and not self._verifier:
            raise SetupError(doctor.NO_WAY_IN)
        me = await self._api.identify()
        if self._app_token:
            await self._api.socket_url(self._app_token)
        client = self._api.client
        client.session = client.session or aiohttp.ClientSession(timeout=aiohttp.ClientTimeout(TIMEOUT_SECONDS))
        self.transport.words = intake.words
        self._app = _bolt_app(client, me, Handlers(self._api, me, intake))

    async def listen(self) -> None:
        assert self._app is not None, "open comes first"
        try:
            await (self._listen_on_socket(self._app) if self._app_token else self._watch(None))
        finally:
            self.is_listening = False

    async def receive(self, headers: Mapping[str, str], body: bytes) -> HttpAnswer:
        if self._verifier is None:
            return HttpAnswer(404, "SLACK_SIGNING_SECRET is not set.")
        # Checked here, since Bolt would parse a stranger's body first.
        if not self._verifier.is_valid_request(body, headers):
            return HttpAnswer(401, "The signature is wrong, or over five minutes old.")
        if self._app is None:
            return HttpAnswer(503, "Not ready.")
        try:
            request = AsyncBoltRequest(body=body.decode(), headers=dict(headers))
        except (ValueError, AttributeError, TypeError):
            return HttpAnswer(400, "This is not a payload of Slack's.")
        response = await self._app.async_dispatch(request)
        return HttpAnswer(response.status, response.body, response.headers["content-type"][0])

    async def close(self) -> None:
        await self.transport.statuses.close()
        session, self._api.client.session, self._app = self._api.client.session, None, None
        if session:
            await session.close()

    async def examine(self) -> list[Finding]:
        return await doctor.examine(self._api, self._app_token, takes_http=self._verifier is not None)

    async def _listen_on_socket(self, app: AsyncApp) -> None:
        url = await self._api.socket_url(self._app_token)
        socket = AsyncSocketModeHandler(app, self._app_token, sdk_log, self._api.client, self._api.client.proxy)
        socket.client.wss_uri = url
        try:
            try:
                async with asyncio.timeout(CHECK_SECONDS * CHECKS_WHILE_DOWN):
                    await socket.client.connect()  # type: ignore[no-untyped-call]
            except TimeoutError:
                raise Unavailable("Slack's socket did not open") from None
            await self._watch(socket)
        finally:
            await socket.client.close()  # type: ignore[no-untyped-call]

    async def _watch(self, socket: AsyncSocketModeHandler | None) -> None:
        checks_failed = 0
        while checks_failed < CHECKS_WHILE_DOWN:
            if self._api.token_refused.is_set():
                await self._api.identify()  # raises SetupError if the app is really gone
                self._api.token_refused.clear()
            self.is_listening = socket is None or await socket.client.is_connected()
            checks_failed = 0 if self.is_listening else checks_failed + 1
            await asyncio.sleep(CHECK_SECONDS)
        raise Unavailable("Slack's socket closed")


def _bolt_app(client: AsyncWebClient, me: Identity, handlers: Handlers) -> AsyncApp:
    async def authorize() -> AuthorizeResult:
        """Known already. Bolt would spend a request on the first click, or follow SLACK_CLIENT_ID into OAuth."""
        return AuthorizeResult(enterprise_id=None, team_id=me.team, bot_user_id=me.user, bot_token=client.token)

    app = AsyncApp(
        name=sdk_log.name,
        logger=sdk_log,
        client=client,
        authorize=authorize,
        request_verification_enabled=False,
        ignoring_self_events_enabled=False,  # the bot's own joining of a channel is news
    )
    app.use(handlers)
    return app
