"""The Web API's methods and `response_url`."""

import secrets
from dataclasses import dataclass
from decimal import Decimal

from ..specs import load_spec
from .model import BOT_ID, BOT_USER_ID, TEAM_ID, Message, SlackError, View, Violation

_CONTENT = "text blocks attachments markdown_text link_names parse as_user"
_AUTHOR = "thread_ts icon_emoji icon_url username"
# Scope, required arguments, optional arguments.
METHODS = {
    "auth.test": (None, "", ""),
    "apps.connections.open": (None, "", ""),
    "chat.postMessage": (
        "chat:write",
        "channel",
        f"{_CONTENT} {_AUTHOR} metadata mrkdwn reply_broadcast unfurl_links unfurl_media",
    ),
    "chat.postEphemeral": ("chat:write", "channel user", f"{_CONTENT} {_AUTHOR}"),
    "chat.update": ("chat:write", "channel ts", f"{_CONTENT} metadata"),
    "chat.delete": ("chat:write", "channel ts", "as_user"),
    "chat.getPermalink": (None, "channel message_ts", ""),
    "pins.add": ("pins:write", "channel timestamp", ""),
    "pins.remove": ("pins:write", "channel timestamp", ""),
    "users.info": ("users:read", "user", "include_locale"),
    "views.open": (None, "trigger_id view", ""),
    "views.push": (None, "trigger_id view", ""),
    "views.publish": (None, "user_id view", "hash"),
    "views.update": (None, "view", "view_id external_id hash"),
    "assistant.threads.setStatus": ("chat:write", "channel_id thread_ts status", "loading_messages"),
    "agents.sessions.setStatus": ("chat:write", "channel_id status", "thread_ts title"),
    "files.getUploadURLExternal": ("files:write", "filename length", "snippet_type"),
    "files.completeUploadExternal": ("files:write", "files", "channel_id thread_ts"),
    "files.info": ("files:read", "file", ""),
    "conversations.replies": (None, "channel ts", "cursor inclusive latest limit oldest"),
    "conversations.open": ("im:write", "users", "return_im"),
    "conversations.info": (None, "channel", "include_locale include_num_members"),
    "conversations.members": (None, "channel", "cursor limit"),
}
# Bolt's listener clients add team_id to every call, and Slack ignores it.
_ALWAYS_ALLOWED = {"token", "team_id"}
_NEWER_THAN_SPEC = {"apps.connections.open", "assistant.threads.setStatus", "markdown_text", "metadata"}
_NEWER_THAN_SPEC |= {"agents.sessions.setStatus", "files.getUploadURLExternal", "files.completeUploadExternal"}
# These do not read a JSON body.
FORM_ONLY = {"users.info", "conversations.info", "files.getUploadURLExternal", "files.info", "conversations.replies"}
FORM_ONLY |= {"conversations.members"}


def check_arguments(method, args):
    _, required, optional = METHODS[method]
    known = {*required.split(), *optional.split()}
    spec = load_spec("slack/web-api/slack_web_openapi_v2_without_examples.json")
    if spec and method not in _NEWER_THAN_SPEC:
        [operation] = spec["paths"][f"/{method}"].values()
        known &= {parameter["name"] for parameter in operation["parameters"]} | _NEWER_THAN_SPEC
    if unknown := set(args) - known - _ALWAYS_ALLOWED:
        raise Violation("invalid_arguments", f"unknown arguments {sorted(unknown)}")
    if missing := set(required.split()) - set(args):
        raise Violation("invalid_arguments", f"missing required fields {sorted(missing)}")
    if not all(isinstance(args.get(name, ""), str) for name in ("ts", "thread_ts", "timestamp", "channel")):
        raise Violation("invalid_arguments", "channels and timestamps must be strings")


@dataclass
class Grant:
    """What an interaction allows the app: one use of its trigger id, five of its response URL."""

    user: str
    at: float
    channel: str | None = None
    source: Message | None = None
    exchanged: bool = False
    responses: int = 0
    last_response: Message | None = None


@dataclass
class Upload:
    name: str
    length: int
    content: bytes | None = None


class WebApi:
    """One function per method, named after it, from arguments to the answer's fields."""

    def __init__(self, slack):
        self.slack = slack
        self.grants, self.uploads = {}, {}
        self._replies_read_at = None

    def grant(self, user, channel=None, source=None):
        key = secrets.token_hex(12)
        self.grants[key] = Grant(user, self.slack.clock(), channel, source)
        return {"trigger_id": key} | ({"response_url": f"{self.slack.url}/respond/{key}"} if channel else {})

    def call(self, method, args):
        self._need_scope(METHODS[method][0])
        check_arguments(method, args)
        return getattr(self, method.replace(".", "_"))(args) or {}

    def _need_scope(self, scope):
        if scope and scope not in self.slack.scopes:
            raise SlackError("missing_scope", needed=scope, provided=",".join(sorted(self.slack.scopes)))

    def _channel(self, channel_id, archived="is_archived", joined=True):
        channel = self.slack.channels.get(channel_id)
        if channel is None or (channel.kind != "channel" and not channel.bot_is_member):
            raise SlackError("channel_not_found")
        if channel.archived and archived:
            raise SlackError(archived)
        if joined and not channel.bot_is_member:
            raise SlackError("not_in_channel")
        return channel

    def _person(self, user_id):
        if user_id not in self.slack.people:
            raise SlackError("user_not_found")
        return self.slack.people[user_id]

    def _message(self, channel_id, ts, archived="is_archived"):
        if message := self.slack.find(self._channel(channel_id, archived), ts):
            return message
        raise SlackError("message_not_found")

    def post(self, channel, args, only_for=None, files=None):
        # Slack posts at the top level, without complaint, when the thread does not exist.
        root = self.slack.find(channel, args.get("thread_ts"))
        if root and root.thread_ts:
            raise Violation("cannot_reply_to_message", "thread_ts names a reply, not the thread's first message")
        message = Message(channel=channel.id, ts=self.slack.next_ts(), thread_ts=root and root.ts, files=files or {})
        message.audience, message.ephemeral = only_for or channel.user, bool(only_for)
        message.write(args)
        if only_for and root and not self.slack.messages(channel, thread=root):
            self.slack.violations.append("nobody sees an ephemeral message in a thread that has no replies")
            return message
        self.slack.all_messages.append(message)
        self.slack.statuses.pop((channel.id, message.thread_ts), None)
        self._show(message)
        return message

    def _edit(self, message, args):
        before = message.snapshot()
        message.write(args)
        message.edits += 1
        self._show(message, before)

    def _delete(self, message):
        message.deleted, message.pinned = True, False
        self.slack.events.echo(message, before=message)

    def _show(self, message, before=None):
        self.slack.history.append(message.snapshot())
        self.slack.events.echo(message, before)

    def auth_test(self, args):
        names = {"url": f"{self.slack.url}/", "team": "Home", "user": "bot", "is_enterprise_install": False}
        return {**names, "team_id": TEAM_ID, "user_id": BOT_USER_ID, "bot_id": BOT_ID}

    def apps_connections_open(self, args):
        return {"url": self.slack.delivery.socket_url()}

    def chat_postMessage(self, args):
        person = self.slack.people.get(args["channel"])
        message = self.post(self._channel(person.dm_channel.id if person else args["channel"]), args)
        return {"channel": message.channel, "ts": message.ts, "message": message.wire()}

    def chat_postEphemeral(self, args):
        channel = self._channel(args["channel"])
        if not channel.admits(self._person(args["user"]).id):
            raise SlackError("user_not_in_channel")
        return {"message_ts": self.post(channel, args, only_for=args["user"]).ts}

    def chat_update(self, args):
        message = self._message(args["channel"], args["ts"], archived="is_inactive")
        if message.user != BOT_USER_ID:
            raise Violation("cant_update_message")
        self._edit(message, args)
        return {"channel": message.channel, "ts": message.ts, "text": message.text, "message": message.wire()}

    def chat_delete(self, args):
        message = self._message(args["channel"], args["ts"])
        if message.user != BOT_USER_ID:
            raise Violation("cant_delete_message")
        self._delete(message)
        return {"channel": message.channel, "ts": message.ts}

    def chat_getPermalink(self, args):
        message = self._message(args["channel"], args["message_ts"], archived=None)
        path = f"archives/{message.channel}/p{message.ts.replace('.', '')}"
        return {"channel": message.channel, "permalink": f"{self.slack.url}/{path}"}

    def pins_add(self, args):
        message = self._message(args["channel"], args["timestamp"])
        if message.pinned:
            raise SlackError("already_pinned")
        if len(self.slack.pinned(message.channel)) >= 100:
            raise SlackError("too_many_pins")
        message.pinned = True

    def pins_remove(self, args):
        message = self._message(args["channel"], args["timestamp"])
        if not message.pinned:
            raise SlackError("no_pin")
        message.pinned = False

    def users_info(self, args):
        person = self._person(args["user"])
        profile = {"display_name": person.name, "real_name": person.name.title(), "team": person.team_id}
        user = {"id": person.id, "team_id": person.team_id, "name": person.name, "real_name": person.name.title()}
        user |= {"profile": profile, "is_bot": person.is_bot, "deleted": False, "tz": "Etc/UTC"} | person.roles
        return {"user": user | ({"locale": person.locale} if args.get("include_locale") else {})}

    def conversations_open(self, args):
        return {"channel": {"id": self._person(args["users"]).dm_channel.id}}

    def conversations_info(self, args):
        channel = self._channel(args["channel"], archived=None, joined=False)
        self._need_scope(f"{channel.scope_prefix}:read")
        info = {"id": channel.id, "is_im": bool(channel.user), "is_archived": channel.archived}
        if channel.user:
            return {"channel": info | {"user": channel.user}}
        info |= {"name": channel.name, "is_channel": True, "is_private": channel.private}
        return {"channel": info | {"is_member": channel.bot_is_member, "is_ext_shared": channel.shared}}

    def conversations_members(self, args):
        channel = self._channel(args["channel"], archived=None, joined=False)
        self._need_scope(f"{channel.scope_prefix}:read")
        members = sorted(filter(channel.admits, self.slack.people))
        start = int(args.get("cursor", "at0").removeprefix("at"))
        end = start + min(int(args.get("limit", 100)), 1000)
        cursor = f"at{end}" if end < len(members) else ""
        return {"members": members[start:end], "response_metadata": {"next_cursor": cursor}}

    def conversations_replies(self, args):
        """Oldest first, and on each page the thread's first message, whatever the range."""
        slack, channel = self.slack, self._channel(args["channel"], archived=None)
        self._need_scope(f"{channel.scope_prefix}:history")
        if not (root := slack.find(channel, args["ts"])):
            raise SlackError("thread_not_found")
        limit = min(int(args.get("limit", 1000)), 1000)
        if slack.is_unlisted:
            if self._replies_read_at is not None and slack.clock() < self._replies_read_at + 60:
                raise SlackError("ratelimited", status=429, headers={"Retry-After": "60"})
            limit, self._replies_read_at = min(limit, 15), slack.clock()
        oldest, latest = Decimal(args.get("oldest", 0)), Decimal(args.get("latest", "inf"))
        replies = [each for each in slack.messages(channel, thread=root) if oldest < Decimal(each.ts) < latest]
        start = int(args.get("cursor", "at0").removeprefix("at"))
        has_more = start + limit < len(replies)
        page = {"messages": [each.wire() for each in [root, *replies[start : start + limit]]], "has_more": has_more}
        return page | ({"response_metadata": {"next_cursor": f"at{start + limit}"}} if has_more else {})

    def files_info(self, args):
        if args["file"] not in self.slack.files.objects:
            raise SlackError("file_not_found")
        return {"file": self.slack.files.objects[args["file"]]}

    def assistant_threads_setStatus(self, args):
        channel = self._channel(args["channel_id"])
        if not self.slack.find(channel, args["thread_ts"]):
            raise SlackError("invalid_thread_ts")
        self.slack.statuses.pop((channel.id, args["thread_ts"]), None)
        if args["status"]:
            self.slack.statuses[channel.id, args["thread_ts"]] = args["status"]

    def agents_sessions_setStatus(self, args):
        """Unlike the older status, this one stays after a message."""
        if not self.slack.is_agent:
            raise SlackError("feature_disabled")
        if args["status"] not in ("active", "processing", "suspended", "closed"):
            raise Violation("invalid_arguments", "not a session's status")
        self.slack.sessions[self._channel(args["channel_id"]).id, args.get("thread_ts")] = args["status"]

    def files_getUploadURLExternal(self, args):
        if int(args["length"]) < 1:
            raise Violation("invalid_arguments", "a file cannot be empty")
        file_id = f"F{secrets.token_hex(5).upper()}"
        self.uploads[file_id] = Upload(args["filename"], int(args["length"]))
        return {"file_id": file_id, "upload_url": f"{self.slack.url}/upload/{file_id}"}

    def upload(self, file_id, content):
        upload = self.uploads.get(file_id)
        if upload is None or upload.length != len(content):
            raise Violation("invalid_upload", "not the announced file, or not of its length", status=400)
        upload.content = content

    def files_completeUploadExternal(self, args):
        uploads = [self.uploads.pop(each["id"], None) for each in args["files"]]
        if not all(upload and upload.content for upload in uploads):
            raise Violation("file_not_found", "never uploaded, or completed before")
        if "channel_id" in args:
            files = {upload.name: upload.content for upload in uploads}
            self.post(self._channel(args["channel_id"]), {"thread_ts": args.get("thread_ts")}, files=files)
        return {"files": args["files"]}

    def _exchange(self, trigger_id):
        grant = self.grants.get(trigger_id)
        if grant is None:
            raise Violation("invalid_trigger_id")
        if grant.exchanged:
            raise Violation("exchanged_trigger_id")
        if self.slack.deadlines and self.slack.clock() - grant.at > 3:
            raise Violation("expired_trigger_id")
        grant.exchanged = True
        return self.slack.people[grant.user]

    def draw(self, view, args):
        view.write(args)
        self.slack.history.append(view.snapshot())
        return {"view": view.wire()}

    def stack_view(self, person, args, below):
        if len(below) >= 3:
            raise Violation("push_limit_reached")
        view_id = f"V{secrets.token_hex(5).upper()}"
        root_id, previous_id = (below[0].id, below[-1].id) if below else (view_id, None)
        view = View(id=view_id, root_id=root_id, previous_id=previous_id, audience=person.id)
        answer = self.draw(view, args)
        person.views = [*below, view]
        return answer

    def views_open(self, args):
        return self.stack_view(self._exchange(args["trigger_id"]), args["view"], below=[])

    def views_push(self, args):
        person = self._exchange(args["trigger_id"])
        if not person.views:
            raise SlackError("not_found")
        return self.stack_view(person, args["view"], below=person.views)

    def views_publish(self, args):
        person = self._person(args["user_id"])
        if not self.slack.has_home_tab:
            raise SlackError("not_enabled")
        person.home = View(id=f"VH{person.id}", root_id=f"VH{person.id}", audience=person.id, kind="home")
        return self.draw(person.home, args["view"])

    def views_update(self, args):
        if not (wanted := args.get("view_id") or args.get("external_id")):
            raise Violation("invalid_arguments", "needs view_id or external_id")
        views = [view for person in self.slack.people.values() for view in person.views]
        view = next((view for view in views if wanted in (view.id, view.args.get("external_id"))), None)
        if view is None:
            raise SlackError("not_found")
        if args.get("hash", view.hash) != view.hash:
            raise SlackError("hash_conflict")
        return self.draw(view, args["view"])

    def respond(self, key, args):
        """Unless told otherwise, replace the clicked message, and be as public as it is."""
        grant = self.grants.get(key)
        if grant is None:
            raise Violation("invalid_token", status=404)
        if self.slack.clock() - grant.at > 30 * 60:
            raise SlackError("expired_url", status=404)
        grant.responses += 1
        if grant.responses > 5:
            raise Violation("used_url", status=404)
        original = grant.source or grant.last_response
        if original and (args.get("delete_original") or args.get("replace_original", bool(grant.source))):
            if original.deleted:
                raise SlackError("message_not_found", status=404)
            return self._delete(original) if args.get("delete_original") else self._edit(original, args)
        if not args.get("delete_original"):
            default = "in_channel" if grant.source and not grant.source.ephemeral else "ephemeral"
            public = args.get("response_type", default) == "in_channel"
            grant.last_response = self.post(self.slack.channels[grant.channel], args, None if public else grant.user)
        return None
