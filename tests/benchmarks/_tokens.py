"""Runs in either release. Prints a token for each Discord user and channel on standard input."""

import asyncio
import sys

import taskcard
from taskcard.api import lists_of

try:
    from taskcard.service import tokens
except ImportError:
    from taskcard.access import tokens


async def main():
    async with taskcard.connect(sys.argv[1]) as service:
        for line in sys.stdin:
            secret, _ = await tokens.issue(lists_of(service), taskcard.Scope("discord", *line.split()), seconds=None)
            print(secret)


asyncio.run(main())
