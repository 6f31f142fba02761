"""Slack's Web API, with its errors translated into the core's."""

import asyncio
import logging
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import aiohttp
from slack_sdk import WebClient
from slack_sdk.errors import SlackApiError
from slack_sdk.web.async_client import AsyncWebClient
from slack_sdk.web.async_slack_response import AsyncSlackResponse
from slack_sdk.webhook.async_client import AsyncWebhookClient

from taskcard.platform import PlatformError, Rejected, RetryAfter, SetupError, Unavailable
from taskcard_slack.errors import ALREADY_SO, APP_GONE, meaning

Json = dict[str, Any]

TIMEOUT_SECONDS = 15
# These take a form.
_NO_JSON = (
    "users.info",
    "conversations.info",
    "conversations.members",
    "conversations.replies",
    "files.info",
    "files.getUploadURLExternal",
    "files.completeUploadExternal",
)

# At lower levels the SDK logs whole payloads, and a panel's hold private text.
sdk_log = logging.getLogger("slack_sdk.taskcard")
sdk_log.setLevel(logging.ERROR)


@dataclass(frozen=True, slots=True)
class Identity:
    """The app's installation."""

    team: str
    team_name: str
    user: str
    name: str
    scopes: frozenset[str] | None  # None behind a proxy that drops the header


class Api:
    def __init__(self, client: AsyncWebClient | WebClient) -> None:
        """Makes a client of its own with these settings, since `client` may be someone else's."""
        self.client = AsyncWebClient(
            token=client.token,
            base_url=client.base_url,
            timeout=client.timeout,
            ssl=client.ssl,
            proxy=client.proxy,
            session=client.session if isinstance(client, AsyncWebClient) else None,
            trust_env_in_session=isinstance(client, AsyncWebClient) and client.trust_env_in_session,
            headers=dict(client.headers),
            team_id=client.default_params.get("team_id"),
            logger=sdk_log,
            retry_handlers=[],  # they would post a message twice after a lost answer, and sleep through a 429
        )
        self.token_refused = asyncio.Event()
        self.workspace_url = ""  # known after `identify`

    async def call(self, method: str, /, **arguments: Any) -> Json:
        """One request. Raises only PlatformError, whose text is Slack's code."""
        response = await self._request(method, arguments)
        return response.data if response is not None and isinstance(response.data, dict) else {}

    async def respond(self, url: str, message: Json) -> None:
        """Answer a click or a command for that person alone, which works where the app is no member."""
        # Left unsaid, these two would put the answer in place of the card, for all to see.
        await self._send_response(url, {**message, "response_type": "ephemeral", "replace_original": False})

    async def replace_ephemeral(self, url: str, message: Json | None) -> None:
        """Change the ephemeral message that was clicked, or with None delete it. No method of the Web API can."""
        replacing = message and {**message, "response_type": "ephemeral", "replace_original": True}
        await self._send_response(url, replacing or {"delete_original": True})

    async def _send_response(self, url: str, body: Json) -> None:
        client = self.client
        webhook = AsyncWebhookClient(url, TIMEOUT_SECONDS, client.ssl, client.proxy, logger=sdk_log, retry_handlers=[])
        with reaching_slack():
            response = await webhook.send_dict(body)
        if response.status_code != 200:
            raise Unavailable(f"HTTP {response.status_code}")

    async def upload(self, name: str, content: bytes) -> str:
        """Returns the id of a file that nobody sees until `files.completeUploadExternal` shares it."""
        slot = await self.call("files.getUploadURLExternal", filename=name, length=len(content))
        client, timeout = self.client, aiohttp.ClientTimeout(total=TIMEOUT_SECONDS)
        with reaching_slack():
            # The address is its own authority, and gets no token.
            async with (
                aiohttp.ClientSession(timeout=timeout, trust_env=client.trust_env_in_session) as session,
                session.post(slot["upload_url"], data=content, proxy=client.proxy, ssl=client.ssl or True) as response,
            ):
                status = response.status
        if status != 200:
            raise (Unavailable if status == 429 or status >= 500 else Rejected)(f"HTTP {status}")
        return str(slot["file_id"])

    async def identify(self) -> Identity:
        mend = "Set SLACK_BOT_TOKEN to the Bot User OAuth Token (xoxb-…) from the app's OAuth & Permissions page."
        response = await self._check_token("the bot token", mend, "auth.test")
        if not response.get("bot_id"):
            raise SetupError(f"Slack's bot token is not a bot's. {mend}")
        self.workspace_url = response.get("url", "")
        granted = response.headers.get("x-oauth-scopes")
        scopes = None if granted is None else frozenset(granted.replace(",", " ").split())
        return Identity(
            response["team_id"], response.get("team", ""), response["user_id"], response.get("user", ""), scopes
        )

    async def socket_url(self, app_token: str) -> str:
        mend = (
            "Turn on Socket Mode, and set SLACK_APP_TOKEN to an app-level token (xapp-…) "
            "with the scope connections:write, from the app's Basic Information page."
        )
        return str((await self._check_token("the app token", mend, "apps.connections.open", token=app_token))["url"])

    async def _check_token(self, which: str, mend: str, method: str, **arguments: str) -> AsyncSlackResponse:
        try:
            response = await self._request(method, arguments)
        except (Unavailable, RetryAfter) as error:
            raise Unavailable(f"Slack did not answer ({error})") from None
        except PlatformError as error:
            raise SetupError(f"Slack refused {which} ({error}). {mend}") from None
        except ValueError:  # not fit for an HTTP header
            raise SetupError(f"Slack cannot take {which}, which has a stray character. {mend}") from None
        assert response is not None
        return response

    async def _request(self, method: str, arguments: Json) -> AsyncSlackResponse | None:
        given = {name: value for name, value in arguments.items() if value is not None}
        try:
            with reaching_slack():
                if method in _NO_JSON:
                    return await self.client.api_call(method, data=given)
                return await self.client.api_call(method, json=given)
        except SlackApiError as error:
            # Its text quotes the answer, which may quote the payload, so it is not chained.
            code, status = _code_and_status(error.response)
            if code in ALREADY_SO.get(method, ()):
                return None
            if code in APP_GONE and "token" not in given:
                self.token_refused.set()
            raise meaning(method, code, status, error.response.headers.get("Retry-After", "")) from None


@contextmanager
def reaching_slack() -> Iterator[None]:
    try:
        yield
    except (aiohttp.ClientError, OSError) as error:
        raise Unavailable(type(error).__name__) from None


def _code_and_status(response: AsyncSlackResponse | aiohttp.ClientResponse) -> tuple[str, int]:
    if isinstance(response, aiohttp.ClientResponse):  # the body was broken JSON
        return "", response.status
    return str(response.data.get("error", "")) if isinstance(response.data, dict) else "", response.status_code
