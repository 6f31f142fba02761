"""The things in a workspace, and the errors that Slack answers with."""

import copy
import itertools
import json
import secrets
from dataclasses import dataclass, field

from .blocks import Invalid, check_message_blocks, check_view, length
from .text import pings_in_blocks, pings_in_text, read, read_mrkdwn

TEAM_ID, APP_ID, BOT_ID, BOT_USER_ID = "T0HOME", "A0APP", "B0BOT", "U0BOT"
TEAM = {"id": TEAM_ID, "domain": "home"}
_made_up_ids = map("id{}".format, itertools.count())


class SlackError(Exception):
    """A refusal that a correct app can meet too."""

    def __init__(self, code, detail="", *, status=200, headers=None, **fields):
        super().__init__(f"{code}: {detail}" if detail else code)
        self.status, self.headers = status, headers or {}
        self.body = {"ok": False, "error": code, **fields}
        if detail:
            self.body["response_metadata"] = {"messages": [f"[ERROR] {detail}"]}


class Violation(SlackError):
    """A refusal that is the app's own fault."""


@dataclass(eq=False)
class Channel:
    """A channel, or the app's DM with `user`. Tests may change the flags at any time."""

    id: str
    name: str
    user: str | None = None
    private: bool = False
    shared: bool = False
    archived: bool = False
    bot_is_member: bool = True
    absent: set = field(default_factory=set)  # ids of people who are not members

    @property
    def kind(self):
        return "im" if self.user else "group" if self.private else "channel"

    @property
    def scope_prefix(self):
        return "im" if self.user else f"{self.kind}s"

    def admits(self, user_id):
        return user_id == self.user if self.user else user_id not in self.absent


@dataclass(eq=False, kw_only=True)
class Surface:
    """Something drawn from blocks. `audience` is the one person who sees it, or None when it is public."""

    audience: str | None = None
    blocks: list = field(default_factory=list, repr=False)
    entered: dict = field(default_factory=dict, repr=False)  # what people typed or chose, by block and action id

    def snapshot(self):
        """A copy that later edits leave alone; its buttons can still be clicked, as on a stale screen."""
        return copy.copy(self)

    def controls(self):
        """Every interactive element, with its block."""
        return [
            (block, element)
            for top in self.blocks
            for block in [top, *top.get("child_blocks", [])]
            for element in [*block.get("elements", []), block.get("accessory"), block.get("element")]
            if element and (block["type"] in ("actions", "input", "section")) and element["type"] != "image"
        ]

    @property
    def buttons(self):
        return [read(element["text"]) for _, element in self.controls() if element["type"] == "button"]

    def _draw(self, blocks):
        self.blocks = copy.deepcopy(blocks)
        for block in self.blocks:
            for part in [block, *block.get("child_blocks", [])]:
                part.setdefault("block_id", next(_made_up_ids))
        ids = {(b["block_id"], e.setdefault("action_id", next(_made_up_ids))) for b, e in self.controls()}
        # Slack keeps what was entered, over any new initial value, for as long as the ids stay the same.
        self.entered = {key: value for key, value in self.entered.items() if key in ids}


@dataclass(eq=False, kw_only=True)
class Message(Surface):
    channel: str
    ts: str
    user: str = BOT_USER_ID
    bot_id: str | None = BOT_ID
    text: str = ""
    thread_ts: str | None = None
    ephemeral: bool = False
    pinned: bool = False
    deleted: bool = False
    edits: int = 0
    files: dict = field(default_factory=dict, repr=False)  # the bytes of each that the app uploaded, by name
    args: dict = field(default_factory=dict, repr=False)  # of the call that last wrote it
    carried: dict = field(default_factory=dict, repr=False)  # a person's `files`, `attachments` and other fields

    @property
    def visible_text(self):
        if self.blocks:
            return read(self.blocks)
        return self.text if "markdown_text" in self.args else read_mrkdwn(self.text, self.args.get("mrkdwn", True))

    @property
    def pings(self):
        """User and group ids, "channel", "here", "everyone", and "@name" for a name that Slack would link."""
        link_names = self.args.get("link_names") or self.args.get("parse") == "full"
        return pings_in_text(self.text, link_names) | pings_in_blocks(self.blocks)

    def write(self, args):
        """Check and take the content of a call; as on Slack, text without blocks removes the blocks."""
        if "markdown_text" in args and ("text" in args or "blocks" in args):
            raise Violation("markdown_text_conflict")
        if args.get("attachments"):
            raise Violation("invalid_attachments", "this fake does not model attachments")
        text, blocks = args.get("markdown_text", args.get("text", "")), args.get("blocks", [])
        if not isinstance(text, str):
            raise Violation("invalid_arguments", "text must be a string")
        if length(text) > (most := 12000 if "markdown_text" in args else 4000):
            raise Violation("msg_too_long", f"{length(text)} characters, over {most}")
        try:
            check_message_blocks(blocks)
        except Invalid as error:
            raise Violation("invalid_blocks", str(error)) from error
        if len(json.dumps(blocks)) > 13200:  # unpublished; as reported in slackapi/bolt-js#2509
            raise Violation("msg_blocks_too_long")
        if not text.strip() and not blocks and not self.files:
            raise Violation("no_text")
        was_rich, is_rich = (any(b["type"] == "rich_text" for b in each) for each in (self.blocks, blocks))
        if blocks and was_rich and not is_rich and not self.ephemeral:
            raise Violation("block_mismatch", "rich text cannot be replaced by other blocks alone")
        self.text, self.args = text or self.text, args
        self._draw(blocks)

    def wire(self):
        fields = {"text": self.text, "blocks": self.blocks, "thread_ts": self.thread_ts, "bot_id": self.bot_id}
        fields |= {"app_id": self.bot_id == BOT_ID and APP_ID, "metadata": self.args.get("metadata")}
        basics = {"type": "message", "user": self.user, "ts": self.ts, "team": TEAM_ID, "text": ""}
        return basics | {name: value for name, value in fields.items() if value} | self.carried


@dataclass(eq=False, kw_only=True)
class View(Surface):
    id: str
    root_id: str
    previous_id: str | None = None
    kind: str = "modal"  # or "home"
    hash: str = ""
    errors: dict = field(default_factory=dict)  # from the last submission, by field label
    args: dict = field(default_factory=dict, repr=False)  # the view as the app sent it

    @property
    def title(self):
        return read(self.args.get("title", ""))

    @property
    def visible_text(self):
        return read([self.title, self.blocks, *self.errors.values()])

    def write(self, view):
        try:
            check_view(view, self.kind)
        except Invalid as error:
            raise Violation("invalid_arguments", str(error)) from error
        self.args, self.errors, self.hash = view, {}, f"1700000000.{secrets.token_hex(4)}"
        self._draw(view["blocks"])

    def wire(self):
        defaults = {"private_metadata": "", "callback_id": "", "external_id": "", "close": None, "submit": None}
        return {
            **defaults,
            "clear_on_close": False,
            "notify_on_close": False,
            **self.args,
            "id": self.id,
            "team_id": TEAM_ID,
            "blocks": self.blocks,
            "state": state_of(self),
            "hash": self.hash,
            "previous_view_id": self.previous_id,
            "root_view_id": self.root_id,
            "app_id": APP_ID,
            "app_installed_team_id": TEAM_ID,
            "bot_id": BOT_ID,
        }


def value_of(surface, block, element):
    """An input's present value, in the shape of `state.values`."""
    match element["type"]:
        case "checkboxes" | "multi_static_select":
            name, initial = "selected_options", element.get("initial_options", [])
        case "static_select" | "radio_buttons" | "overflow":
            name, initial = "selected_option", element.get("initial_option")
        case "users_select":
            name, initial = "selected_user", element.get("initial_user")
        case "conversations_select":
            name, initial = "selected_conversation", element.get("initial_conversation")
        case "datepicker":
            name, initial = "selected_date", element.get("initial_date")
        case _:
            name, initial = "value", element.get("initial_value") or None
    return {"type": element["type"], name: surface.entered.get((block["block_id"], element["action_id"]), initial)}


def state_of(surface):
    values = {}
    for block, element in surface.controls():
        if element["type"] not in ("button", "overflow"):
            values.setdefault(block["block_id"], {})[element["action_id"]] = value_of(surface, block, element)
    return {"values": values}
