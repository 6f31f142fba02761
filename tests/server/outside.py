"""An outside agent that calls servers over HTTP, and remembers what they acknowledged."""

import asyncio
import itertools

import aiohttp

from taskcard.api import lists_of
from taskcard.service import tokens
from tests.server.places import plan


class OutsideAgent:
    def __init__(self, service, scope, token):
        self._tasks, self._headers = service.tasks(scope), {"Authorization": f"Bearer {token}"}
        self._numbers = itertools.count(1)
        self.acknowledged, self.failures = [], 0

    @classmethod
    async def of(cls, service, scope):
        token, _ = await tokens.issue(lists_of(service), scope, seconds=None)
        return cls(service, scope, token)

    async def call(self, server, tool, arguments):
        return await server.request("POST", f"/mcp/call/{tool}", json=arguments, headers=self._headers)

    async def burst(self, *servers):
        """Until cancelled: add one task after another, through the servers in turn."""
        for server in itertools.cycle(servers):
            subject = f"Step {next(self._numbers)}"
            try:
                is_stored = (await self.call(server, "TaskCreate", plan(subject))).status == 200
            except aiohttp.ClientError:
                is_stored = False
            if is_stored:
                self.acknowledged.append(subject)
            else:
                self.failures += 1
            await asyncio.sleep(0.05)

    async def stored(self):
        card = await self._tasks.card()
        return [row.text for row in card.rows]
