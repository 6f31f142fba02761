"""The Events API: which events a message causes, and their shapes."""

import asyncio
import secrets
import time

from .delivery import Ack
from .model import APP_ID, BOT_USER_ID, TEAM_ID


class Events:
    def __init__(self, slack):
        self.slack = slack
        self.echoes = set()

    async def send(self, event, shared=False):
        installation = {"enterprise_id": None, "team_id": TEAM_ID, "user_id": BOT_USER_ID, "is_bot": True}
        payload = {
            "token": "unused",
            "type": "event_callback",
            "team_id": TEAM_ID,
            "context_team_id": TEAM_ID,
            "api_app_id": APP_ID,
            "event": {"event_ts": event.get("ts") or self.slack.next_ts(), **event},
            "event_id": f"Ev{secrets.token_hex(5).upper()}",
            "event_time": int(time.time()),
            "authorizations": [installation | {"is_enterprise_install": False}],
            "is_ext_shared_channel": shared,
        }
        return await self.slack.delivery.send("events_api", payload)

    def _events_for(self, message, before):
        """The subscribed events for a message that is new, changed from `before`, or deleted."""
        channel = self.slack.channels[message.channel]
        if message.ephemeral or not channel.bot_is_member:
            return []
        team = self.slack.people[message.user].team_id
        body = message.wire() | {"team": team}
        if channel.shared or team != TEAM_ID:
            body |= {"user_team": team, "source_team": team}
        if channel.shared and "files" in body:
            body["files"] = [
                {"id": each["id"], "mode": "file_access", "file_access": "check_file_info"} for each in body["files"]
            ]
        if root := self.slack.find(channel, message.thread_ts):
            body["parent_user_id"] = root.user
        if before and not message.bot_id:
            body["edited"] = {"user": message.user, "ts": self.slack.next_ts()}
        events = []
        mentions_bot = f"<@{BOT_USER_ID}>" in message.text and message.user != BOT_USER_ID
        if mentions_bot and not channel.user and not message.deleted and "app_mention" in self.slack.subscriptions:
            events.append(body | {"type": "app_mention", "channel": channel.id})
        if f"message.{channel.scope_prefix}" in self.slack.subscriptions:
            if before:
                change = {"subtype": "message_changed", "message": body}
                if message.deleted:
                    change = {"subtype": "message_deleted", "deleted_ts": message.ts}
                body = change | {"hidden": True, "ts": self.slack.next_ts(), "previous_message": before.wire()}
            events.append(body | {"type": "message", "channel": channel.id, "channel_type": channel.kind})
        return events

    async def announce(self, message, before=None):
        return await self._send_all(self._events_for(message, before), message)

    async def _send_all(self, events, message):
        shared = self.slack.channels[message.channel].shared
        acks = await asyncio.gather(*(self.send(event, shared or "user_team" in event) for event in events))
        ack, *twins = acks or [Ack()]
        ack.message, ack.twin = message, next(iter(twins), None)
        return ack

    def echo(self, message, before=None):
        """Tell the app of its own message, as Slack does, without holding up the call that wrote it."""
        events = self._events_for(message, before)

        async def send():
            if self.slack.delivery.reachable:
                await self._send_all(events, message)

        if events:
            self.echoes.add(task := asyncio.create_task(send()))
            task.add_done_callback(self.echoes.discard)
