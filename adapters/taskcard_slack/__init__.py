"""taskcard on Slack, through Bolt. Only `__all__` is public."""

from typing import TYPE_CHECKING

from taskcard.platform import lazy_attach

__all__ = ["attach"]

if TYPE_CHECKING:
    from taskcard_slack.attach import attach
else:
    __getattr__ = lazy_attach(__name__)
