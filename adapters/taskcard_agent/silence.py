"""A model that sends nothing. Responses are always streamed, since only that tells silence from a long answer."""

import asyncio
from collections.abc import AsyncIterable, Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from pydantic_ai import RunContext
from pydantic_ai.capabilities import AbstractCapability, WrapModelRequestHandler
from pydantic_ai.messages import AgentStreamEvent, ModelResponse
from pydantic_ai.models import ModelRequestContext
from pydantic_ai.settings import ModelSettings

from taskcard.errors import TaskcardError

NOTICE_SECONDS = 45.0


@dataclass
class Silence(AbstractCapability[Any]):
    limit_seconds: float
    notify: Callable[[], Awaitable[None]]
    _sign: asyncio.Event = field(default_factory=asyncio.Event, init=False)

    def get_model_settings(self) -> ModelSettings:
        # The first covers the SDK's retries and a server's keep-alives, and the second a stall in the middle.
        return ModelSettings(first_event_timeout=self.limit_seconds, timeout=self.limit_seconds)

    async def prepare_model_request(
        self, ctx: RunContext[Any], request_context: ModelRequestContext
    ) -> ModelRequestContext:
        self._sign.set()
        return request_context

    async def wrap_model_request(
        self, ctx: RunContext[Any], *, request_context: ModelRequestContext, handler: WrapModelRequestHandler
    ) -> ModelResponse:
        self._sign.clear()
        watching = asyncio.create_task(self._watch(), name="taskcard-model-silence")
        try:
            return await handler(request_context)
        finally:
            watching.cancel()

    async def wrap_run_event_stream(
        self, ctx: RunContext[Any], *, stream: AsyncIterable[AgentStreamEvent]
    ) -> AsyncIterable[AgentStreamEvent]:
        async for event in super().wrap_run_event_stream(ctx, stream=stream):
            self._sign.set()
            yield event

    async def _watch(self) -> None:
        await self._sign.wait()  # for the request to go
        with suppress(TimeoutError):
            while True:
                self._sign.clear()
                async with asyncio.timeout(NOTICE_SECONDS):
                    await self._sign.wait()
        with suppress(TaskcardError):  # the turn is over
            await self.notify()
