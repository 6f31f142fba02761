"""The server's connection to a homeserver, and what `taskcard doctor` finds there."""

import logging
from pathlib import Path

from taskcard.platform import Exclusive, Finding, Intake
from taskcard_matrix import cross_signing, keys, render
from taskcard_matrix.client import Client
from taskcard_matrix.listener import Listener
from taskcard_matrix.transport import MatrixTransport

_ROOMS_EXAMINED = 20


class MatrixConnection:
    panel_limits = render.PANEL_LIMITS
    exclusive = Exclusive("matrix", covers_sending=True)

    def __init__(self, homeserver: str, token: str, folder: Path, events_per_minute: float) -> None:
        logging.getLogger("nio").setLevel(logging.CRITICAL)  # its warnings quote whole events
        self._client, self._folder = Client(keys.new_client(homeserver)), folder
        self._client.sdk.access_token = token
        self.transport = MatrixTransport(self._client, events_per_minute)
        self._is_syncing = False

    @property
    def is_listening(self) -> bool:
        return self._is_syncing and self._client.synced.is_set()

    async def open(self, intake: Intake) -> None:
        await self._log_in()
        self._listener = Listener(intake, self.transport)

    async def listen(self) -> None:
        client, old = self._client, self._client.sdk
        client.synced.clear()
        await keys.check_device(client, self._folder)
        client.sdk, self._is_syncing = keys.with_keys(client, self._folder), True
        try:
            await old.close()
            await self._listener.run(self._folder)
        finally:
            self._is_syncing = False

    async def close(self) -> None:
        await self._client.sdk.close()

    async def examine(self) -> list[Finding]:
        await self._log_in()
        await keys.check_device(self._client, self._folder)
        rooms = (await self._client.request("GET", "v3", "joined_rooms"))["joined_rooms"]
        hint = f"It is in {len(rooms)} room(s)." if rooms else "It is in no room yet: invite it."
        findings = [Finding(True, f"Logged in as {self._client.me}, with its keys in {self._folder}. {hint}")]
        if problem := await cross_signing.why_unsigned(self._client):
            findings.append(Finding(False, problem))
        for room_id in rooms[:_ROOMS_EXAMINED]:
            level, rules = await self.transport.power(room_id, self._client.me)
            needed = int(rules.get("events", {}).get("m.room.pinned_events", rules.get("state_default", 50)))
            if level < needed:
                findings.append(Finding(False, f"It cannot pin in {room_id!r}. Give it power level {needed} there."))
        return findings

    async def token_for(self, user: str, password: str) -> str:
        login = {"type": "m.login.password", "identifier": {"type": "m.id.user", "user": user}, "password": password}
        return str((await self._client.request("POST", "v3", "login", body=login))["access_token"])

    async def _log_in(self) -> None:
        me = await self._client.request("GET", "v3", "account", "whoami")
        self._client.me, self._client.sdk.device_id = me["user_id"], me.get("device_id")
