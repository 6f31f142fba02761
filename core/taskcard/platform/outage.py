"""Waiting for a store that is away."""

from collections.abc import Awaitable, Callable
from typing import TypeVar

from tenacity import AsyncRetrying, retry_if_exception_type, wait_exponential

from taskcard.errors import StoreUnavailable

T = TypeVar("T")

_LONGEST_PAUSE_SECONDS = 5


def until_store_answers(read: Callable[..., Awaitable[T]], *arguments: object) -> Awaitable[T]:
    """Without the store nobody knows whether an event is for the bot, or new, so it waits rather than gets an answer.

    It ends at the latest with the listener, which loses its lease if it cannot reach the database.
    """
    pause = wait_exponential(max=_LONGEST_PAUSE_SECONDS)
    return AsyncRetrying(retry=retry_if_exception_type(StoreUnavailable), wait=pause)(read, *arguments)
