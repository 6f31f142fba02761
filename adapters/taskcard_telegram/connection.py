"""The server's own Telegram bot, by polling or by webhook."""

import asyncio
import hmac
import json
import logging
import re
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from telegram import Bot, BotCommand, Update
from telegram import error as sdk
from telegram.request import HTTPXRequest

from taskcard.platform import (
    Exclusive,
    Finding,
    HttpAnswer,
    Intake,
    PlatformError,
    SetupError,
    StoreUnavailable,
    Unavailable,
)
from taskcard_telegram import client, doctor, files, render
from taskcard_telegram.errors import translate, translated
from taskcard_telegram.handlers import Handlers
from taskcard_telegram.incoming import ASK, STOP, UPDATE_KINDS
from taskcard_telegram.transport import TelegramTransport

log = logging.getLogger(__name__)

API_URL = "https://api.telegram.org/bot"
REQUEST_SECONDS = 15.0
POLL_SECONDS = 25
# While an update is unconfirmed, Telegram answers each poll at once. This is the pause between those.
REPOLL_SECONDS = 0.3
WEBHOOK_CHECK_SECONDS = 60.0
_TOKEN = re.compile(r"[\w:-]+(?:/test)?", re.ASCII)

# `Bot.get_updates` fails on a whole batch if it cannot read one update, and would fetch that batch for ever.
warnings.filterwarnings("ignore", message="Please use 'Bot.getUpdates'", module=__name__)


class TelegramConnection:
    panel_limits = render.PANEL_LIMITS

    def __init__(
        self,
        token: str,
        *,
        api_url: str | None = None,
        webhook_url: str | None = None,
        webhook_secret: str | None = None,
    ) -> None:
        if webhook_url and not webhook_secret:
            raise SetupError("Telegram's webhook needs TELEGRAM_WEBHOOK_SECRET, or anyone could pose as Telegram.")
        token = token.strip()
        client.keep_token_out_of_logs(token)
        client.keep_messages_out_of_logs()
        self._request = HTTPXRequest(read_timeout=REQUEST_SECONDS, pool_timeout=REQUEST_SECONDS)
        base_url = (api_url or API_URL).rstrip("/")
        self._bot = Bot(
            token, base_url, files.file_url_for(base_url), request=self._request, get_updates_request=self._request
        )
        self._webhook_url, self._webhook_secret = webhook_url, webhook_secret or ""
        self.transport = TelegramTransport(self._bot)
        self.exclusive = None if webhook_url else Exclusive("telegram:polling")
        self.is_listening = False
        self._handlers: Handlers | None = None

    async def open(self, intake: Intake) -> None:
        await self._log_in()
        self._handlers = Handlers(intake, self.transport, waits_for_parts=not self._webhook_url)
        await self._offer_commands(intake)
        if not self._webhook_url:
            await self._make_way_for_polling()

    async def listen(self) -> None:
        try:
            await (self._keep_webhook(self._webhook_url) if self._webhook_url else self._poll())
        finally:
            self.is_listening = False

    async def receive(self, headers: Mapping[str, str], body: bytes) -> HttpAnswer:
        if not self._webhook_url:
            return HttpAnswer(404, "Not found.")
        secret = headers.get("x-telegram-bot-api-secret-token", "")
        if not hmac.compare_digest(secret.encode(errors="replace"), self._webhook_secret.encode()):
            return HttpAnswer(403, "Wrong secret.")
        if self._handlers is None:
            return HttpAnswer(503, "Not ready.")
        try:
            data = json.loads(body)
        except (ValueError, RecursionError):
            data = None
        if not isinstance(data, dict) or not isinstance(data.get("update_id"), int):
            return HttpAnswer(400, "Not an update.")
        try:
            work = (await self._take([data])).get(data["update_id"])
        except StoreUnavailable:
            return HttpAnswer(503, "The database is not available.")  # Telegram sends it again
        if work:
            await asyncio.wait([work])
        return HttpAnswer(503, "Stopping.") if work and work.cancelled() else HttpAnswer(200)

    async def close(self) -> None:
        """The webhook stays, for the other servers and so that Telegram keeps updates until we are back."""
        await self._request.shutdown()

    async def examine(self) -> list[Finding]:
        await self._log_in()
        with self._explained():
            return doctor.findings(self._bot.bot, await self._bot.get_webhook_info(), self._webhook_url)

    async def _log_in(self) -> None:
        if not _TOKEN.fullmatch(self._bot.token):
            raise SetupError(doctor.NO_SUCH_BOT)
        await self._request.initialize()
        with self._explained():
            try:
                await self._bot.get_me()
            except sdk.InvalidToken as error:
                raise SetupError(doctor.BAD_TOKEN if _is_unauthorized(error) else doctor.NO_SUCH_BOT) from None

    async def _offer_commands(self, intake: Intake) -> None:
        """Telegram replaces the whole menu, so ours are added to what is there. They work without it too."""
        ours = {
            intake.command_word: intake.words.say("Open your tasks, or add “help” for more"),
            ASK: intake.words.say("Tell the agent what to do"),
            STOP: intake.words.say("Stop the agent"),
        }
        try:
            with translated(self._bot.token):
                menu = await self._bot.get_my_commands()
                known = {entry.command for entry in menu}
                if missing := [BotCommand(name, text) for name, text in ours.items() if name not in known]:
                    await self._bot.set_my_commands([*menu, *missing])
        except PlatformError as error:
            log.warning("Telegram's command menu was not updated: %s", error)

    async def _make_way_for_polling(self) -> None:
        """A webhook of ours is left over from other settings. Another program's is not ours to remove."""
        with self._explained():
            webhook = await self._bot.get_webhook_info()
            if webhook.url and not doctor.is_taskcards(webhook):
                raise SetupError(doctor.webhook_in_the_way(webhook))
            if webhook.url:
                await self._bot.delete_webhook()
                log.warning("Removed the Telegram webhook at %s, in order to poll.", doctor.host_of(webhook))

    async def _poll(self) -> None:
        with self._explained():
            try:
                await self._fetch_updates()
            except sdk.Conflict:
                if (webhook := await self._bot.get_webhook_info()).url:
                    raise SetupError(doctor.webhook_in_the_way(webhook)) from None
                raise Unavailable(doctor.OTHER_POLLER) from None
            except sdk.InvalidToken:
                await self._bot.get_me()  # tells a revoked token from a proxy's passing 404
                raise Unavailable("Telegram refused a request for updates") from None

    async def _fetch_updates(self) -> None:
        """An offset confirms all before it, so it stops at the first update that is not stored. Later ones go on."""
        # The first request does not wait, so that we know at once whether Telegram lets us poll.
        asked: dict[str, Any] = {"timeout": 0}
        taken: dict[int, asyncio.Task[None] | None] = {}
        while True:
            batch = await self._bot.do_api_request(
                "getUpdates", {**asked, "allowed_updates": UPDATE_KINDS}, read_timeout=POLL_SECONDS + 10
            )
            self.is_listening = True
            begun = taken | await self._take([data for data in batch if data["update_id"] not in taken])
            taken = {data["update_id"]: begun.get(data["update_id"]) for data in batch}
            if work := [task for task in taken.values() if task]:
                await asyncio.wait(work, timeout=REPOLL_SECONDS)
            unfinished = (update_id for update_id, task in taken.items() if task and not task.done())
            # No offset is kept through a quiet spell: after a week, Telegram's ids start afresh and may be lower.
            asked = {"timeout": POLL_SECONDS, "offset": next(unfinished, max(taken) + 1) if taken else None}

    async def _take(self, batch: list[dict[str, Any]]) -> dict[int, asyncio.Task[None]]:
        assert self._handlers is not None, "open() comes first"
        updates = []
        for data in batch:
            try:
                updates.append(Update.de_json(data, self._bot))
            except Exception as error:
                log.warning("Skipped an update that python-telegram-bot cannot read (%s).", type(error).__name__)
        return await self._handlers.take(updates)

    async def _keep_webhook(self, url: str) -> None:
        with self._explained():
            await self._set_webhook(url)
        self.is_listening = True
        while True:
            await asyncio.sleep(WEBHOOK_CHECK_SECONDS)
            try:
                with self._explained():
                    await self._check_webhook(url)
            except Unavailable as error:
                log.warning("Telegram's webhook could not be checked: %s", error)

    async def _check_webhook(self, url: str) -> None:
        """Telegram tells nobody when it cannot deliver, or when another program has taken the updates."""
        webhook = await self._bot.get_webhook_info()
        if not webhook.url:
            log.warning("Another program removed the Telegram webhook, perhaps in order to poll. Setting it again.")
            await self._set_webhook(url)
        elif webhook.url != url:
            log.warning("Another program has pointed the Telegram webhook at %s.", doctor.host_of(webhook))
        elif failure := doctor.webhook_failure(webhook):
            log.warning("%s", failure)

    async def _set_webhook(self, url: str) -> None:
        try:
            await self._bot.set_webhook(url, allowed_updates=UPDATE_KINDS, secret_token=self._webhook_secret)
        except sdk.BadRequest as error:
            reason = translate(error, self._bot.token)
            if "resolve host" in error.message.lower():  # a new name may take a while to be known
                raise Unavailable(str(reason)) from None
            raise SetupError(f"Telegram refused the webhook ({reason}). Check TASKCARD_PUBLIC_URL.") from None

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except sdk.TelegramError as error:
            if _is_unauthorized(error):
                raise SetupError(doctor.BAD_TOKEN) from None
            raise Unavailable(str(translate(error, self._bot.token))) from None


def _is_unauthorized(error: sdk.TelegramError) -> bool:
    """The library raises one error for a 401 and a 404."""
    return isinstance(error, sdk.InvalidToken) and error.message.lower().startswith("unauthorized")
