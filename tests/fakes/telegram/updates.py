"""The queue of updates, and its two ways out: long polling and a webhook."""

import asyncio
import contextlib
import itertools
import re

import aiohttp
from yarl import URL

from . import schema
from .errors import ApiError, invalid

RETRY_SECONDS = 0.05


class Updates:
    """Webhooks are posted to 127.0.0.1 only: set `proxy_to` to the local origin that stands behind a public URL."""

    def __init__(self, record_violation):
        self.pending = []  # not yet confirmed by the bot
        self.sent = []
        self.allowed = []
        self.webhook_url = ""
        self.webhook_secret = None
        self.webhook_statuses = []  # one for each POST; None when it could not connect
        self.proxy_to = None
        self._record_violation = record_violation
        self._ids = itertools.count(700_000_001)
        self._poller = None

    @property
    def polling(self):
        """Whether a long poll is waiting right now."""
        return self._poller is not None

    def add(self, kind, payload):
        if self.allowed and kind not in self.allowed:
            return
        update = {"update_id": next(self._ids), kind: payload}
        for problem in schema.result_problems("getUpdates", [update]):
            self._record_violation(f"the fake's own update is wrong: {problem}")
        self.sent.append(update)
        self._enqueue(update)

    def duplicate(self, update=None):
        """Deliver an update (the last by default) once more under the same update_id, even if it was confirmed."""
        self._enqueue(_Repeat(update or self.sent[-1]))

    def _enqueue(self, update):
        self.pending.append(update)
        self._wake()

    def _wake(self, conflict=None):
        if self._poller and not self._poller.done():
            self._poller.set_result(conflict)

    async def get_updates(self, offset=0, limit=100, timeout=0, allowed_updates=None):
        if self.webhook_url:
            raise ApiError(
                409,
                "Conflict: can't use getUpdates method while webhook is active; "
                "use deleteWebhook to delete the webhook first",
            )
        self._wake("terminated by other getUpdates request; make sure that only one bot instance is running")
        if allowed_updates is not None:
            self.allowed = allowed_updates
        if offset < 0:
            self.pending = self.pending[offset:]
        self.pending = [each for each in self.pending if each["update_id"] >= offset or isinstance(each, _Repeat)]
        if not self.pending and timeout:
            await self._wait(timeout)
        batch = self.pending[:limit]
        self.pending[:limit] = map(dict, batch)  # from now on an offset confirms a repeat too
        return batch

    async def _wait(self, timeout):
        poller = self._poller = asyncio.get_running_loop().create_future()
        try:
            await asyncio.wait([poller], timeout=timeout)
        finally:
            if self._poller is poller:
                self._poller = None
        if poller.done() and poller.result():
            raise ApiError(409, f"Conflict: {poller.result()}")

    def set_webhook(self, url, secret_token=None, allowed_updates=None, drop_pending_updates=False, **_):
        address = URL(url)
        if url and address.host != "127.0.0.1":
            if address.scheme != "https":
                raise invalid("bad webhook: An HTTPS URL must be provided for webhook")
            if address.port not in {80, 88, 443, 8443}:
                raise invalid("bad webhook: Webhook can be set up only on ports 80, 88, 443 or 8443")
        if secret_token is not None and not re.fullmatch(r"[\w-]{1,256}", secret_token, re.ASCII):
            raise invalid("secret token contains unallowed characters")
        if url:
            self._wake("terminated by setWebhook request")
        if allowed_updates is not None:
            self.allowed = allowed_updates
        if drop_pending_updates:
            self.pending = []
        self.webhook_url, self.webhook_secret = url, secret_token
        return True

    async def post_forever(self):
        """Post pending updates in order, each until it is accepted."""
        async with aiohttp.ClientSession(timeout=aiohttp.ClientTimeout(total=60)) as session:
            while True:
                if not await self._post_next(session):
                    await asyncio.sleep(RETRY_SECONDS)

    async def _post_next(self, session):
        target = URL(self.webhook_url)
        if self.proxy_to:
            target = URL(self.proxy_to).join(URL(target.raw_path_qs, encoded=True))
        if not (self.webhook_url and self.pending and target.host == "127.0.0.1"):
            return False
        update, status = self.pending[0], None
        headers = {"X-Telegram-Bot-Api-Secret-Token": self.webhook_secret} if self.webhook_secret else {}
        with contextlib.suppress(aiohttp.ClientError, TimeoutError):
            async with session.post(target, json=update, headers=headers, allow_redirects=False) as response:
                status = response.status
        self.webhook_statuses.append(status)
        accepted = status in range(200, 300)
        if accepted:
            self.pending = [each for each in self.pending if each is not update]
        return accepted


class _Repeat(dict):
    """An update that no offset confirms until it has been fetched again."""
