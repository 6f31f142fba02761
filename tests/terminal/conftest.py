import asyncio
from contextlib import asynccontextmanager
from queue import SimpleQueue

import pytest

from taskcard import Scope
from taskcard.i18n import words_for
from taskcard_cli.terminal.app import ChatApp
from taskcard_cli.terminal.session import TerminalSession
from taskcard_server.settings import Settings
from taskcard_server.wiring import hosted_turns
from tests.fakes.turns import until

MINE = Scope("terminal", "ann", "first")


class Script:
    """An agent whose turns are these functions."""

    def __init__(self, *turns):
        self.turns = list(turns)

    async def run(self, turn):
        return await self.turns.pop(0)(turn)


class Terminal:
    def __init__(self, pilot, warnings, runner):
        self.pilot, self.app, self.warnings, self.runner = pilot, pilot.app, warnings, runner

    @property
    def screen(self):
        """The characters in the terminal's cells."""
        return "\n".join(strip.text for strip in self.app.screen._compositor.render_strips())

    async def sees(self, *texts, but_not=()):
        def shown():
            screen = self.screen
            return all(text in screen for text in texts) and not any(text in screen for text in but_not)

        try:
            await until(shown, 30)
        except AssertionError:
            pytest.fail(f"Wanted {texts} without {but_not} on\n{self.screen}")

    async def press(self, *keys):
        await self.pilot.press(*keys)

    async def enter(self, text):
        self.app.screen.query_one("Composer").text = text
        await self.press("enter")


@pytest.fixture
def tasks(service):
    return service.tasks(MINE)


@pytest.fixture
def chat(lists):
    @asynccontextmanager
    async def opened(*turns, language="en", scope=MINE, size=(110, 40)):
        words, warnings = words_for(language, "taskcard_cli"), SimpleQueue()
        agent = Script(*turns) if turns else None
        async with hosted_turns(lists, Settings.model_construct(), words, agent=agent) as runner:
            app = ChatApp(TerminalSession(lists, words, runner, scope), warnings)
            async with app.run_test(size=size, notifications=True) as pilot:
                yield Terminal(pilot, warnings, runner)

    return opened


def saying(answer):
    async def turn(_):
        return answer

    return turn


async def for_ever():
    await asyncio.Event().wait()
