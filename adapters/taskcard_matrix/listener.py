"""The sync loop. Its position is stored only behind events that have taken effect, so a restart loses none."""

import json
import logging
from contextlib import suppress
from functools import partial
from pathlib import Path

import nio

from taskcard.platform import Call, Intake, NotAllowed
from taskcard_matrix import cross_signing, keys
from taskcard_matrix.events import Event, Json, read_event
from taskcard_matrix.handlers import Handlers
from taskcard_matrix.transport import MatrixTransport

log = logging.getLogger(__name__)

_SYNC_MILLISECONDS = 30_000
_NONE = {"not_types": ["*"]}
_FILTER = {"presence": _NONE, "account_data": _NONE, "room": {"ephemeral": _NONE, "timeline": {"limit": 50}}}
_ONLY_INVITES = json.dumps(_FILTER | {"room": {"state": _NONE, "timeline": _NONE}})
# A client invites the bot and writes to it in one go. What has waited longer for the bot to join is stale.
_INVITED_MILLISECONDS = 600_000


class Listener:
    def __init__(self, intake: Intake, transport: MatrixTransport) -> None:
        self._intake, self._client, self._rooms = intake, transport.client, transport
        self._handlers = Handlers(intake, transport)

    async def run(self, keys_folder: Path) -> None:
        client, sdk, now = self._client, self._client.sdk, self._intake.now
        assert sdk.store
        since = sdk.store.load_sync_token()
        # A sync tells of an invitation once, and its sender may be allowed by now. A new timeout gets no cached answer.
        pending = await client.request("GET", "v3", "sync", filter=_ONLY_INVITES, timeout=int(now() * 1000) % 120_000)
        for room_id, invite in pending.get("rooms", {}).get("invite", {}).items():
            ours = [each for each in invite["invite_state"]["events"] if each.get("state_key") == client.me]
            self._invited(room_id, ours[-1]["sender"] if ours else None)
        while True:
            is_first = not client.synced.is_set()
            sync = await client.call(sdk.sync(0 if is_first else _SYNC_MILLISECONDS, _FILTER, since, is_first))
            for room_id in sync.rooms.leave.keys() - sync.rooms.join.keys():
                sdk.rooms.pop(room_id, None)
            await keys.keep_up(client, sync)
            if is_first:
                await cross_signing.sign_device(client, keys_folder)
                if problem := await cross_signing.why_unsigned(client):
                    log.warning("%s", problem)
            client.synced.set()
            for room_id in sync.rooms.invite:
                self._invited(room_id, sdk.invited_rooms[room_id].inviter)
            work = []
            for room_id, joined in sync.rooms.join.items():
                events = await self._news(room_id, joined.timeline, since)
                work += [self._handlers.start(sdk.rooms[room_id], event) for event in events]
            if sync.rooms.join or not since:
                self._intake.checkpoint(list(filter(None, work)), partial(sdk.store.save_sync_token, sync.next_batch))
            since = sync.next_batch

    async def _news(self, room_id: str, timeline: nio.Timeline, since: str | None) -> list[Event]:
        """None of the room's past: neither at the first start, nor on joining it."""
        client, start = self._client, timeline.prev_batch if since and timeline.limited else None
        found = [read_event(each.source) for each in timeline.events]
        while start:
            query: Json = {"dir": "b", "from": start, "to": since, "limit": 100}
            page = await client.request("GET", "v3", "rooms", room_id, "messages", **query)
            found[:0] = [client.read(room_id, raw) for raw in reversed(page["chunk"])]
            start = page.get("end") if page["chunk"] else None
        events = [each for each in found if each]
        joins = [at for at, each in enumerate(events) if each.is_membership(client.me, "join")]
        if not (since and joins):
            return events if since else []
        invites = [at for at, each in enumerate(events[: joins[-1]]) if each.is_membership(client.me, "invite")]
        stale = events[joins[-1]].origin_server_ts - _INVITED_MILLISECONDS
        return [each for each in events[(invites or joins)[-1] :] if each.origin_server_ts > stale]

    def _invited(self, room_id: str, inviter: str | None) -> None:
        intake, client = self._intake, self._client

        async def join() -> None:
            with suppress(NotAllowed):  # the invitation was withdrawn
                await intake.spend(Call.POST, room_id, partial(client.request, "POST", "v3", "join", room_id, body={}))

        if inviter and intake.may_invite(self._rooms.sender(nio.MatrixRoom(room_id, client.me), inviter)):
            intake.start(join(), after=room_id)
        else:  # declining would spend the bot's budget at a stranger's will
            log.warning("An invitation is left open, because TASKCARD_ALLOW does not admit matrix:%s.", inviter)
