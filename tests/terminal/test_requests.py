"""Approvals, questions, sign-off and failure, from the keyboard."""

import pytest

from taskcard.tasks.requests import question
from taskcard.turns.agent import Suspension
from taskcard.views.card import ICONS
from taskcard_cli.terminal import text
from tests.core.lists import create, stored, task, update
from tests.fakes.turns import until
from tests.terminal.conftest import for_ever, saying
from tests.web.hosting import asking


def deploying(arguments):
    async def turn(turn):
        await create(turn.tasks, task("Ship"))
        return await asking(turn, arguments)

    return turn


@pytest.fixture
def report(clock):
    async def turn(turn):
        clock.advance(seconds=1)
        decision = await turn.decision(turn.suspended)
        await turn.new_text()
        return f"It was {decision.result}: {decision.text}."

    return turn


@pytest.mark.slow
async def test_no_stray_key_approves_and_a_request_outlives_the_terminal(chat, tasks, report):
    async with chat(deploying({"env": "[b]prod[/b]\x1b"})) as terminal:
        await terminal.enter("Go on")
        await terminal.sees("May I run deploy for #1 Ship?", r'{"env": "[b]prod[/b]\u001b"}', "▹ #1 Ship · paused")
        await terminal.press("enter", "down", "enter", "tab", "enter", "ctrl+y")
        await terminal.sees("Not now")
        await terminal.press("y", "1", "space", "pagedown", "enter", "enter")
        await terminal.sees("Waiting for you", but_not=["Not now", " ago"])
        assert (await stored(tasks)).requests
    async with chat(report) as terminal:
        await terminal.sees("Ctrl+Y: Approve 1 · Approve for #1 · Deny 1", "“Approve 1” allows this one call.")
        await terminal.enter("/answer")
        await terminal.sees("Not now")
        await terminal.press("down", "down", "down", "enter")
        await terminal.sees("ann denied it", "It was denied", but_not=["Ctrl+Y"])
        assert terminal.screen.index("Go on") < terminal.screen.index("May I run") < terminal.screen.index("It was")


@pytest.mark.slow
async def test_long_arguments_can_be_read_to_their_end_before_approving(chat, report):
    async def approved(turn):
        await turn.draft(await report(turn))
        await for_ever()

    async with chat(deploying({"lines": [f"line {n}" for n in range(40)]}), approved, size=(60, 24)) as terminal:
        await terminal.enter("Go")
        await terminal.sees("line 39")
        await terminal.press("ctrl+y")
        await terminal.sees('"line 0"', "Not now", "Deny 1")
        await terminal.press(*["pagedown"] * 5)
        await terminal.sees('"line 39"', "Not now", but_not=['"line 0"'])
        await terminal.press("down", "enter")
        await terminal.sees("✓ ann approved it.", "It was approved")


@pytest.mark.parametrize("answer", ["Asia", "Mars"])
async def test_a_question_takes_an_option_or_words(chat, report, answer):
    async def ask(_):
        asked = question("Which region?", ["Europe", "Asia"])
        return Suspension([asked], asked.id)

    async with chat(ask, report) as terminal:
        await terminal.enter("Go")
        await terminal.sees("Which region?", "Europe · Asia")
        if answer == "Asia":
            await terminal.press("ctrl+y")
            await terminal.sees("Not now")
            await terminal.press("down", "down", "enter")
        else:
            await terminal.enter(answer)
        await terminal.sees(f"It was answered: {answer}.")


@pytest.mark.slow
async def test_the_window_closes_when_its_request_does(chat, tasks, clock):
    async with chat(deploying({}), saying("Too late.")) as terminal:
        await terminal.enter("Go")
        await terminal.sees("Ctrl+Y")
        await terminal.press("ctrl+y")
        await terminal.sees("Not now")
        clock.advance(hours=25)
        await terminal.sees("Nobody answered in time.", but_not=["Not now"])


@pytest.mark.slow
async def test_one_choice_retries_and_goes_on_and_commands_approve_and_skip(chat, tasks):
    async def fail(turn):
        await create(turn.tasks, task("Build"), task("Ship", held=True), task("Tell"))
        await update(turn.tasks, 1, failure="No disk")
        return "Stuck."

    async with chat(fail, saying("Trying again.")) as terminal:
        await terminal.enter("Go")
        await terminal.sees("Stuck.", "✗ #1 Build · No disk", "? #2 Ship · needs approval", "→ Waiting for you")
        await terminal.enter("/tasks skip 3")
        await terminal.sees("↷ #3 Tell · skipped")
        await terminal.press("ctrl+y")
        await terminal.sees("Retry 1  Build", "Approve 2  Ship")
        await terminal.press("down", "enter")
        await terminal.sees("Trying again.", "○ #1 Build")
        await terminal.enter("/tasks approve 2")
        await terminal.sees("○ #2 Ship")


@pytest.mark.slow
async def test_in_the_picker_enter_twice_signs_nothing_off_and_h_holds(chat, tasks):
    await create(tasks, task("Ship", held=True))
    async with chat() as terminal:
        await terminal.press("ctrl+t", "enter")
        await terminal.sees("Task #1", "Approve", "Skip")
        await terminal.press("enter")
        await until(lambda: "Task #1" not in terminal.screen)
        assert (await stored(tasks)).tasks[1].sign_off
        await terminal.press("h")
        await terminal.sees("held by ann")


def test_every_state_has_a_mark_of_its_own_in_one_cell():
    marks = [text.with_icon(f"{icon} ") for icon in ICONS.values()]
    assert {mark.cell_length for mark in marks} == {2}
    assert len({mark.plain for mark in marks}) == len(ICONS)
