"""The server's own Telegram bot, by polling or by webhook."""

import asyncio
import hmac
import json
import logging
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from telegram import Bot, BotCommand
from telegram import error as sdk
from telegram.request import HTTPXRequest

from taskcard.delivery.delivery import Delivery
from taskcard.delivery.errors import PlatformError, Unavailable
from taskcard.errors import SetupError, StoreUnavailable
from taskcard.i18n import words_for
from taskcard.interactions.dispatcher import Dispatcher
from taskcard.platform import Exclusive, Finding, HttpAnswer
from taskcard_telegram import doctor, polling, render, secrecy
from taskcard_telegram.errors import translate, translated
from taskcard_telegram.handlers import Handlers
from taskcard_telegram.incoming import ASK, UPDATE_KINDS
from taskcard_telegram.transport import TelegramTransport

log = logging.getLogger(__name__)

API_URL = "https://api.telegram.org/bot"
REQUEST_SECONDS = 15.0
WEBHOOK_CHECK_SECONDS = 60.0
_TOKEN = re.compile(r"[\w:-]+(?:/test)?", re.ASCII)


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
        secrecy.keep_token_out_of_logs(token)
        secrecy.keep_messages_out_of_logs()
        self._request = HTTPXRequest(read_timeout=REQUEST_SECONDS, pool_timeout=REQUEST_SECONDS)
        base_url = (api_url or API_URL).rstrip("/")
        self._bot = Bot(token, base_url, request=self._request, get_updates_request=self._request)
        self._webhook_url, self._webhook_secret = webhook_url, webhook_secret or ""
        self.transport = TelegramTransport(self._bot)
        self.exclusive = None if webhook_url else Exclusive("telegram:polling")
        self.is_listening = False
        self.handlers: Handlers | None = None

    async def open(self, dispatcher: Dispatcher, delivery: Delivery) -> None:
        await self._log_in()
        self.handlers = Handlers(dispatcher, delivery, self.transport, whole_bot=True)
        await self._offer_commands(dispatcher)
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
        if self.handlers is None:
            return HttpAnswer(503, "Not ready.")
        try:
            data = json.loads(body)
        except (ValueError, RecursionError):
            data = None
        if not isinstance(data, dict) or not isinstance(data.get("update_id"), int):
            return HttpAnswer(400, "Not an update.")
        try:
            if update := polling.read_update(data, self._bot):
                await self.handlers.take([update])
        except StoreUnavailable:
            return HttpAnswer(503, "The database is not available.")  # Telegram sends it again
        return HttpAnswer(200)

    async def close(self) -> None:
        """The webhook stays, for the other servers and so that Telegram keeps updates until we are back."""
        if self.handlers:
            await self.handlers.drain()
        await self._request.shutdown()

    async def examine(self) -> list[Finding]:
        try:
            await self._log_in()
            with self._explained():
                return doctor.findings(self._bot.bot, await self._bot.get_webhook_info(), self._webhook_url)
        except SetupError as error:
            return [Finding(False, str(error))]
        except Unavailable as error:
            return [Finding(False, f"Telegram is out of reach: {error}. Check the network and any proxy.")]

    async def _log_in(self) -> None:
        if not _TOKEN.fullmatch(self._bot.token):
            raise SetupError(doctor.NO_SUCH_BOT)
        await self._request.initialize()
        with self._explained():
            try:
                await self._bot.get_me()
            except sdk.InvalidToken as error:
                raise SetupError(doctor.BAD_TOKEN if _is_unauthorized(error) else doctor.NO_SUCH_BOT) from None

    async def _offer_commands(self, dispatcher: Dispatcher) -> None:
        """Telegram replaces the whole menu, so ours are added to what is there. They work without it too."""
        words = words_for(dispatcher.platform.words.language, "taskcard_telegram")
        ours = {
            dispatcher.platform.command.lstrip("/"): words.say("Open your tasks, or add “help” for more"),
            ASK: words.say("Tell the agent what to do"),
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
        assert self.handlers is not None, "open() comes first"
        with self._explained():
            try:
                await polling.poll(self._bot, self.handlers, self._note_listening)
            except sdk.Conflict:
                if (webhook := await self._bot.get_webhook_info()).url:
                    raise SetupError(doctor.webhook_in_the_way(webhook)) from None
                raise Unavailable(doctor.OTHER_POLLER) from None
            except sdk.InvalidToken:
                await self._bot.get_me()  # tells a revoked token from a proxy's passing 404
                raise Unavailable("Telegram refused a request for updates") from None

    async def _keep_webhook(self, url: str) -> None:
        with self._explained():
            await self._set_webhook(url)
        self._note_listening()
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

    def _note_listening(self) -> None:
        self.is_listening = True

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
