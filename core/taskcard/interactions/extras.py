"""All that comes with a message besides its sender's own words, and fetching it."""

import asyncio
import logging
import secrets
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field

from taskcard.briefing.heard import Quote, QuoteKind, Reason, Unread
from taskcard.delivery.errors import NotAllowed, PlatformError
from taskcard.i18n import Words
from taskcard.text import one_line, shorten
from taskcard.turns.files import MOST_BYTES, MOST_FILES, FileTooLarge, IncomingFile, StoredFile, kind_of

log = logging.getLogger(__name__)

# The sender's next event waits meanwhile, and it may be Stop.
FETCH_SECONDS = 20.0
_NAME_CHARACTERS = 80
_MOST_NAMED = 12


@dataclass(frozen=True, slots=True)
class Extras:
    quotes: tuple[Quote, ...] = ()
    files: tuple[IncomingFile, ...] = ()
    unsupported: tuple[str, ...] = ()  # what else people see in the message, each by a short name in their language
    # The thread's messages before this one, oldest first: those after the given id, or with None the latest 51 or more.
    # Raises NotAllowed for a missing right, or another PlatformError.
    read_earlier: Callable[[str | None], Awaitable[Sequence[Quote]]] | None = None
    more_follows: bool = False  # it may be one part of an album or of a paste that the platform cut
    is_later_part: bool = False  # of such a message, so it is no new message for the flood limit


NO_EXTRAS = Extras()


@dataclass(slots=True)
class Fetched:
    spoken: list[str] = field(default_factory=list)  # the sender's own words, as the platform heard them
    earlier: list[Quote] = field(default_factory=list)
    quotes: list[Quote] = field(default_factory=list)
    files: list[tuple[StoredFile, bytes]] = field(default_factory=list)
    unread: list[Unread] = field(default_factory=list)
    has_read_thread: bool = False


def without_fetching(extras: Extras) -> Fetched:
    """For an agent that takes nothing but text."""
    fetched = _at_hand(extras)
    fetched.unread += [Unread(_name(file.name), Reason.UNSUPPORTED) for file in extras.files if not file.transcript]
    return fetched


async def fetch(extras: Extras, read_until: str | None, *, read_threads: bool) -> Fetched:
    """Whatever fails is named in `unread`, and the rest goes through."""
    fetched, deadline = _at_hand(extras), asyncio.get_running_loop().time() + FETCH_SECONDS
    files = [file for file in extras.files if not file.transcript]
    steps = [_fetch_files(files, fetched, deadline)]
    if extras.read_earlier and read_threads:
        steps.append(_read_thread(extras.read_earlier, read_until, fetched, deadline))
    await asyncio.gather(*steps)
    return fetched


def explain(unread: Sequence[Unread], words: Words) -> str:
    say = words.say
    reasons = {
        Reason.TOO_LARGE: say("a message's files may have 20 MiB in all"),
        Reason.TOO_MANY: say("a message may have {limit} files", limit=MOST_FILES),
        Reason.DOWNLOAD_FAILED: say("fetching it failed"),
        Reason.NO_ACCESS: say("I lack the right; whoever runs me can find the fix with taskcard doctor"),
        Reason.UNSUPPORTED: say("the agent cannot take that kind"),
    }
    names: dict[Reason, list[str]] = {}
    for each in unread[:_MOST_NAMED]:
        names.setdefault(each.reason, []).append(each.name or say("the earlier messages here"))
    what = "; ".join(f"{shorten(', '.join(named), 120)} ({reasons[reason]})" for reason, named in names.items())
    return say("I could not read {what}.", what=what)


def _at_hand(extras: Extras) -> Fetched:
    fetched = Fetched(quotes=[quote for quote in extras.quotes if quote.text.strip()])
    fetched.unread = [Unread(_name(name), Reason.UNSUPPORTED) for name in extras.unsupported[:_MOST_NAMED]]
    for file in extras.files:
        if file.transcript and file.is_voice:
            fetched.spoken.append(file.transcript)
        elif file.transcript:
            fetched.quotes.append(Quote(QuoteKind.EMBEDDED, f"the recording {file.name}", file.transcript))
    return fetched


async def _fetch_files(files: Sequence[IncomingFile], fetched: Fetched, deadline: float) -> None:
    room = MOST_BYTES
    for file in files[:MOST_FILES]:
        name, reason = _name(file.name), None
        try:
            if file.media_type.lower().startswith("video/") and not file.is_voice:
                reason = Reason.UNSUPPORTED
            elif (file.size or 0) > room:
                reason = Reason.TOO_LARGE
            else:
                async with asyncio.timeout_at(deadline):
                    data = await file.fetch(room)
                if len(data) > room:
                    reason = Reason.TOO_LARGE
                elif kind := kind_of(file, data):
                    room -= len(data)
                    fetched.files.append((StoredFile(secrets.token_hex(8), name, *kind, len(data)), data))
                else:
                    reason = Reason.UNSUPPORTED
        except (FileTooLarge, PlatformError, TimeoutError) as error:
            reason = _reason_for(error)
        fetched.unread += [Unread(name, reason)] if reason else []
    fetched.unread += [
        Unread(_name(file.name), Reason.TOO_MANY) for file in files[MOST_FILES : MOST_FILES + _MOST_NAMED]
    ]


async def _read_thread(
    read: Callable[[str | None], Awaitable[Sequence[Quote]]], after: str | None, fetched: Fetched, deadline: float
) -> None:
    try:
        async with asyncio.timeout_at(deadline):
            earlier = await read(after)
    except (PlatformError, TimeoutError) as error:
        fetched.unread.append(Unread(None, _reason_for(error)))
    else:
        # From its first look on, the agent's history has what it said itself.
        fetched.earlier = [each for each in earlier if each.text.strip() and not (each.is_ours and after)]
        fetched.has_read_thread = True


def _reason_for(error: Exception) -> Reason:
    if isinstance(error, FileTooLarge):
        return Reason.TOO_LARGE
    log.warning("Something that came with a message was not read: %s: %s", type(error).__name__, error)
    return Reason.NO_ACCESS if isinstance(error, NotAllowed) else Reason.DOWNLOAD_FAILED


def _name(name: str) -> str:
    return shorten(one_line(name[: 4 * _NAME_CHARACTERS]), _NAME_CHARACTERS) or "?"
