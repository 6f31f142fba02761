"""What `taskcard doctor` reports, and how a check's errors become part of that."""

import asyncio
from collections.abc import Awaitable
from dataclasses import dataclass

from taskcard.delivery.errors import PlatformError
from taskcard.errors import SetupError, TaskcardError

CHECK_SECONDS = 60


@dataclass(frozen=True, slots=True)
class Finding:
    """One line of `taskcard doctor`. A bad one says how to mend it."""

    ok: bool
    text: str
    is_aside: bool = False  # of no use to someone who is only starting, so `taskcard init` leaves it out
    needs_manifest: bool = False  # to mend it


async def findings_of(check: Awaitable[list[Finding]]) -> list[Finding]:
    """A check that fails or hangs gives one bad finding."""
    try:
        return await asyncio.wait_for(check, CHECK_SECONDS)
    except SetupError as error:
        problem = str(error)
    except PlatformError as error:
        problem = f"It could not be checked: {error}. If it is out of reach, check the network and any proxy."
    except TaskcardError as error:
        problem = str(error)
    except TimeoutError:
        problem = f"No answer came within {CHECK_SECONDS} s. Check the address and the network."
    except Exception as error:
        problem = f"The check itself failed: {error!r}"
    return [Finding(False, problem)]
