"""People, who can do what Slack's own client lets them do."""

import re

from .blocks import length
from .delivery import Ack
from .model import APP_ID, BOT_USER_ID, TEAM, TEAM_ID, Channel, Message, SlackError, View, state_of, value_of
from .text import options_of, read


class CannotDo(AssertionError):
    """Slack's client would not let the person do this."""


def _need(condition, problem):
    if not condition:
        raise CannotDo(problem)


def _option(element, wanted):
    return next((each for each in options_of(element) if wanted in (read(each["text"]), each["value"])), None)


class Person:
    """Every action returns an `Ack`. Where a surface is None, it is the person's open modal."""

    def __init__(self, slack, name, *, id=None, team_id=TEAM_ID, locale="en-US", is_bot=False):
        self.slack, self.name, self.team_id, self.locale, self.is_bot = slack, name, team_id, locale, is_bot
        self.id = id or f"U0{name.upper()}"
        self.views, self.home = [], None
        self.roles = {}  # further fields of `users.info`, such as `is_admin`
        self.dm_channel = Channel(f"D{self.id[1:]}", "directmessage", user=self.id)

    @property
    def modal(self):
        return self.views[-1] if self.views else None

    @property
    def ephemerals(self):
        return [m for m in self.slack.all_messages if m.ephemeral and m.audience == self.id and not m.deleted]

    @property
    def seen(self):
        """Every revision of every message and view that the app has let this person see."""
        return [shown for shown in self.slack.history if self._sees(shown)]

    def _sees(self, shown):
        return shown.audience == self.id if shown.audience else self.slack.channels[shown.channel].admits(self.id)

    def write(self, text, channel=None, thread=None, **fields):
        """Put a message in place without telling the app, say to have a thread. `thread` is any message in it."""
        channel = self.slack.channels[thread.channel] if thread else channel or self.slack.general
        _need(channel.admits(self.id) and not channel.archived, f"{self.name} cannot write in {channel.name}")
        message = Message(channel=channel.id, ts=self.slack.next_ts(), user=self.id, audience=channel.user)
        message.text, message.bot_id = _escape(text), f"B{self.id[1:]}" if self.is_bot else None
        message.thread_ts = thread and (thread.thread_ts or thread.ts)
        message.carried = fields | ({"subtype": "file_share"} if fields.get("files") else {})
        self.slack.all_messages.append(message)
        return message

    async def say(self, text, channel=None, thread=None, *, raw=False, **fields):
        """Send text as typed, which Slack escapes; or, with `raw`, as it goes over the wire, with any `fields`."""
        message = self.write(text, channel, thread, **fields)
        if raw:
            message.text = text
        return await self.slack.events.announce(message)

    async def mention(self, text, channel=None, thread=None, **fields):
        return await self.say(f"<@{BOT_USER_ID}> {_escape(text)}".strip(), channel, thread, raw=True, **fields)

    async def dm(self, text, **fields):
        return await self.say(text, self.dm_channel, **fields)

    def upload(self, name, content, mimetype="text/plain", **fields):
        """A file object, for a message's `files`."""
        return self.slack.files.add(self.id, name, content, mimetype, fields)

    async def reply(self, message, text):
        return await self.say(text, thread=message)

    async def edit(self, message, text):
        """Change a message's text; a mention of the bot at its start stays."""
        _need(message.user == self.id, "people edit only their own messages")
        before, mention = message.snapshot(), f"<@{BOT_USER_ID}> "
        message.text = (mention if message.text.startswith(mention) else "") + _escape(text)
        return await self.slack.events.announce(message, before)

    async def delete(self, message):
        """Delete anyone's message, as an admin can."""
        message.deleted, message.pinned = True, False
        return await self.slack.events.announce(message, before=message)

    async def command(self, line, channel=None):
        channel = channel or self.slack.general
        command, *text = line.split(maxsplit=1)
        _need(self.slack.commands is None or command in self.slack.commands, f"{command} is not a command")
        _need(self.team_id == TEAM_ID, "an app's commands exist only in its own workspace")
        payload = {"token": "unused", "team_id": TEAM_ID, "team_domain": TEAM["domain"], "api_app_id": APP_ID}
        payload |= {"channel_id": channel.id, "channel_name": channel.name, "user_id": self.id, "user_name": self.name}
        payload |= {"command": command, "text": self._with_mentions("".join(text)), "is_enterprise_install": "false"}
        ack = await self.slack.delivery.send("slash_commands", payload | self.slack.api.grant(self.id, channel.id))
        if ack.payload.get("text") or ack.payload.get("blocks"):
            only_for = None if ack.payload.get("response_type") == "in_channel" else self.id
            self._obey(lambda: self.slack.api.post(channel, ack.payload, only_for))
        return ack

    def _with_mentions(self, text):
        """What `should_escape` makes of a command's text."""
        ids = {person.name: person.id for person in self.slack.people.values()}
        return re.sub(r"(?<!\S)@(\w+)", lambda m: f"<@{ids[m[1]]}|{m[1]}>" if m[1] in ids else m[0], _escape(text))

    async def open_home(self, tab="home"):
        if "app_home_opened" not in self.slack.subscriptions:
            return Ack()
        event = {"type": "app_home_opened", "user": self.id, "channel": self.dm_channel.id, "tab": tab}
        return await self.slack.send_event(event)

    async def click(self, surface, label, *, near=None, **forged):
        """Press a button, and agree if it asks. `near` is text in its block; `forged` overrides the action's fields."""
        surface = self._open(surface)
        block, button = self._find(surface, label, near, lambda e: e["type"] == "button" and read(e["text"]) == label)
        fields = {name: button[name] for name in ("text", "value", "style", "url") if name in button}
        return await self._act(surface, block, button, fields | forged)

    async def choose(self, surface, option, *, near=None, **forged):
        """Pick an option, by label or value, in a select, an overflow menu or radio buttons."""
        return await self._pick(surface, option, near, ("static_select", "overflow", "radio_buttons"), forged)

    async def tick(self, surface, option, *, near=None, **forged):
        """Toggle a checkbox, or an option of a multiple select, by label or value."""
        return await self._pick(surface, option, near, ("checkboxes", "multi_static_select"), forged)

    def fill(self, fields, *, force=False):
        """Fill the modal's inputs, by label or block id, with text, an option or a list of options."""
        view = self._open(None)
        for name, value in fields.items():
            inputs = [(b, e) for b, e in view.controls() if "label" in b and name in (read(b["label"]), b["block_id"])]
            _need(len(inputs) == 1, f"{len(inputs)} fields are called {name!r} in:\n{view.visible_text}")
            [(block, element)] = inputs
            if options_of(element) and value is not None:
                chosen = [_option(element, each) for each in (value if isinstance(value, list) else [value])]
                _need(all(chosen), f"{name!r} does not offer {value!r}")
                value = chosen if "selected_options" in value_of(view, block, element) else chosen[0]
            elif value and not force:
                fits = element.get("min_length", 0) <= length(value) <= element.get("max_length", 3000)
                _need(fits, f"{name!r} does not take {length(value)} characters")
            view.entered[block["block_id"], element["action_id"]] = None if value == "" else value

    async def submit(self, fields=None, *, force=False):
        """Fill and submit the modal. `force` skips the client's own checks of length and required fields."""
        self.fill(fields or {}, force=force)
        view = self._open(None)
        _need("submit" in view.args, "the modal has no submit button")
        for block, element in view.controls():
            if block["type"] == "input" and not block.get("optional") and not force:
                _, value = value_of(view, block, element).values()
                _need(value, f"{read(block['label'])!r} is required")
        payload = {"view": view.wire(), "response_urls": [], **self.slack.api.grant(self.id)}
        ack = await self._interact("view_submission", payload)
        if ack.acked:
            self._obey(lambda: self._after_submit(view, ack))
        return ack

    async def close(self, *, everything=False):
        """Go back one view; or, like the cross in the corner, close them all."""
        view = self._open(None)
        everything = everything or view.args.get("clear_on_close", False)
        view, self.views = (self.views[0], []) if everything else (view, self.views[:-1])
        if not view.args.get("notify_on_close"):
            return Ack()
        return await self._interact("view_closed", {"view": view.wire(), "is_cleared": everything})

    def _after_submit(self, view, ack):
        match ack.response_action:
            case None if not ack.payload:
                self.views = [each for each in self.views if each is not view]
            case "clear":
                self.views = []
            case "update":
                self.slack.api.draw(view, ack.payload.get("view"))
            case "push":
                self.slack.api.stack_view(self, ack.payload.get("view"), below=self.views)
            case "errors":
                labels = {block["block_id"]: read(block["label"]) for block in view.blocks if block["type"] == "input"}
                errors = ack.payload.get("errors")
                if not errors or not all(key in labels and text and type(text) is str for key, text in errors.items()):
                    raise SlackError("invalid_errors", f"{errors} must give text for input blocks among {list(labels)}")
                ack.errors = view.errors = {labels[key]: text for key, text in errors.items()}
                self.slack.history.append(view.snapshot())
            case _:
                raise SlackError("invalid_response_action", str(ack.payload))

    def _obey(self, effect):
        try:
            effect()
        except SlackError as error:
            self.slack.violations.append(f"ack: {error}")

    def _open(self, surface):
        surface = surface or self.modal
        _need(surface, f"{self.name} has no modal open")
        _need(self._sees(surface), f"{self.name} cannot see that")
        if isinstance(surface, View) and surface.kind == "modal":
            _need(self.modal and self.modal.id == surface.id, "that view is not on top")
        return surface

    def _find(self, surface, name, near, matches):
        found = [(b, e) for b, e in surface.controls() if matches(e) and (near is None or near in read(b))]
        _need(len(found) == 1, f"{len(found)} controls offer {name!r} in:\n{surface.visible_text}")
        return found[0]

    async def _pick(self, surface, wanted, near, kinds, forged):
        surface = self._open(surface)
        block, element = self._find(surface, wanted, near, lambda e: e["type"] in kinds and _option(e, wanted))
        value = option = _option(element, wanted)
        if (ticked := value_of(surface, block, element).get("selected_options")) is not None:
            value = [each for each in options_of(element) if (each in ticked) != (each == option)]
        surface.entered[block["block_id"], element["action_id"]] = value
        if block["type"] == "input" and not block.get("dispatch_action"):
            return Ack()
        return await self._act(surface, block, element, value_of(surface, block, element) | forged)

    async def _act(self, surface, block, element, fields):
        action = {"type": element["type"], "block_id": block["block_id"], "action_id": element["action_id"]}
        payload = {"actions": [action | {"action_ts": self.slack.next_ts()} | fields]}
        if isinstance(surface, View):
            payload |= {"container": {"type": "view", "view_id": surface.id}, "view": surface.wire()}
            return await self._interact("block_actions", payload | self.slack.api.grant(self.id))
        channel = self.slack.channels[surface.channel]
        container = {"type": "message", "message_ts": surface.ts, "channel_id": channel.id}
        container |= {"is_ephemeral": surface.ephemeral} | (
            {"thread_ts": surface.thread_ts} if surface.thread_ts else {}
        )
        payload |= {"container": container, "channel": {"id": channel.id, "name": channel.name}}
        payload |= {"state": state_of(surface)} | ({} if surface.ephemeral else {"message": surface.wire()})
        source = next(message for message in self.slack.all_messages if message.ts == surface.ts)
        return await self._interact("block_actions", payload | self.slack.api.grant(self.id, channel.id, source))

    async def _interact(self, kind, payload):
        user = {"id": self.id, "username": self.name, "name": self.name, "team_id": self.team_id}
        common = {"type": kind, "user": user, "api_app_id": APP_ID, "token": "unused", "team": TEAM}
        common |= {"enterprise": None, "is_enterprise_install": False}
        return await self.slack.delivery.send("interactive", common | payload)


def _escape(text):
    return text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
