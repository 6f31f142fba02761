"""All that a chat adapter imports.

Every command that reads the settings loads each platform's spec, so only what a spec needs is imported at once. The
rest, in `exports`, brings in the store and is loaded on first use.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from taskcard.errors import SetupError as SetupError
from taskcard.platform.connection import Connection as Connection
from taskcard.platform.spec import *  # noqa: F403

if TYPE_CHECKING:
    from taskcard.platform.exports import *  # noqa: F403
else:

    def __getattr__(name: str) -> object:
        return getattr(import_module("taskcard.platform.exports"), name)
