"""taskcard on Slack. `attach` adds it to a Bolt app of your own."""

from taskcard_slack.attach import attach

__all__ = ["attach"]
