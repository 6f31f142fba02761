"""The Slack app's manifest, and why it asks for each scope."""

from taskcard_slack.spec import WEBHOOK_PATH

# What is lost without each, for `taskcard doctor`.
NEEDED_SCOPES = {
    "app_mentions:read": "mentions go unheard",
    "chat:write": "nothing can be posted",
    "commands": "/tasks does not work",
    "im:history": "direct messages go unheard",
}
OPTIONAL_SCOPES = {
    "pins:write": "cards are not pinned",
    "files:read": "the agent cannot read files, images or voice clips",
    "files:write": "a long answer comes as many messages, in place of a file",
    "users:read": "cards show ids or handles in place of names, admins cannot moderate, a mention assigns no task, "
    "and a deactivated account may keep its tokens",
    "channels:history": "every reply in a public channel needs a mention, and the agent cannot read the thread",
    "groups:history": "every reply in a private channel needs a mention, and the agent cannot read the thread",
    "mpim:history": "every reply in a group message needs a mention, and the agent cannot read the thread",
    "channels:read": "someone who leaves a public channel keeps their tokens, /tasks all cannot name it, "
    "and after /invite a card may wait for the next message",
    "groups:read": "someone who leaves a private channel keeps their tokens, /tasks all cannot name it, "
    "and after /invite a card may wait for the next message",
}
_EVENTS = (
    "app_mention",
    "message.im",
    "message.channels",
    "message.groups",
    "message.mpim",
    "member_joined_channel",
    "app_home_opened",
)


def manifest(public_url: str | None = None) -> str:
    """YAML for Socket Mode; or, with the server's public address, for events over HTTP."""

    def address(indent: int, key: str) -> str:
        return f'\n{" " * indent}{key}: "{public_url.rstrip("/")}{WEBHOOK_PATH}"' if public_url else ""

    scopes = "".join(f"\n      - {scope}" for scope in NEEDED_SCOPES | OPTIONAL_SCOPES)
    events = "".join(f"\n      - {event}" for event in _EVENTS)
    return f"""\
display_information:
  name: taskcard
  description: An agent's plan as one live card that you can steer
features:
  bot_user:
    display_name: taskcard
    always_online: true
  app_home:
    home_tab_enabled: true
    messages_tab_enabled: true
    messages_tab_read_only_enabled: false
  slash_commands:
    - command: /tasks{address(6, "url")}
      description: Open or change your task lists
      usage_hint: add Buy milk | done 3 | help
      should_escape: true
oauth_config:
  scopes:
    bot:{scopes}
settings:
  event_subscriptions:{address(4, "request_url")}
    bot_events:{events}
  interactivity:{address(4, "request_url")}
    is_enabled: true
  socket_mode_enabled: {"false" if public_url else "true"}
  org_deploy_enabled: false
  token_rotation_enabled: false
"""
