import asyncio

import pytest
from textual import events

from taskcard import Scope
from taskcard.store import inbox
from taskcard.tasks.identity import Address
from taskcard.turns.messages import MessageToAgent
from tests.core.lists import create, stored, task, update
from tests.fakes.turns import until
from tests.terminal.conftest import for_ever, saying

HOSTILE = "[b]bold[/b] [/] [@click=app.quit]x[/] <b>html</b> &#x202e;"
ESCAPES = "\x1b[31mred \x1b]0;title\x07 \x9b2J \u202eflip"


@pytest.mark.slow
async def test_the_card_follows_the_turn_above_the_input_and_goes(chat):
    go_on = asyncio.Event()

    async def turn(turn):
        await create(turn.tasks, task("Pack", description="zz-private"), task("Leave", blockedBy=["$1"]))
        await turn.draft("Half an ans")
        await go_on.wait()
        for task_id in (1, 2):
            await update(turn.tasks, task_id, status="completed")
        return f"I did **{turn.text}**."

    async with chat(turn) as terminal:
        await terminal.press(*"trip", "enter")
        await terminal.sees("0 of 2 done", "#2 Leave · blocked by #1", "is working", "Half an ans", "Stop")
        screen = terminal.screen
        assert screen.index("trip") < screen.index("▸ #1 Pack") < screen.index("Tell the agent")
        assert "zz-private" not in screen
        go_on.set()
        await terminal.sees("I did trip.", but_not=["of 2 done", "Half an", "Stop"])


async def test_stop_and_continue(chat):
    async def first(turn):
        await create(turn.tasks, task("Pack"))
        await for_ever()

    async with chat(first, saying("Going on.")) as terminal:
        await terminal.enter("go")
        await terminal.sees("▸ #1 Pack", "Stop", but_not=["Continue"])
        await terminal.press("escape")
        await terminal.sees("○ #1 Pack", "The agent is idle.", "Continue", but_not=["Stop"])
        await terminal.press("ctrl+g")
        await terminal.sees("Going on.")


@pytest.mark.slow
async def test_a_conversation_is_resumed_with_its_messages_and_its_list(chat, tasks):
    async with chat(saying("First answer.")) as terminal:
        await terminal.enter("First question")
        await terminal.sees("First answer.")
    await create(tasks, task("Pack"))
    async with chat(saying("Second answer."), scope=Scope("terminal", "ann", "second")) as terminal:
        await terminal.enter("/resume")
        await terminal.sees("Conversations", "First question", but_not=["First answer.", "Pack"])
        await terminal.press("enter")
        await terminal.sees("First answer.", "#1 Pack")
        await terminal.enter("And then?")
        await terminal.sees("First answer.", "Second answer.")
        await terminal.press("ctrl+n")
        await terminal.sees(but_not=["answer.", "#1 Pack"])


async def test_a_terminal_runs_only_its_own_turns(chat, lists):
    async with chat(saying("Mine.")) as terminal:
        others = Scope("terminal", "bob", "first")
        message = MessageToAgent("Not for Ann's tools")
        await lists.change(Address(others), lambda change: terminal.runner.submit(change, message), create=True)
        await terminal.enter("go")
        await terminal.sees("Mine.")
    waiting = await lists.database.read(
        lambda connection: inbox.due(connection, ["terminal"], lists.now(), lists.now() + 60)
    )
    assert [entry.scope for entry in waiting] == [others]


@pytest.mark.slow
async def test_a_sub_agents_card_is_live_and_read_only(chat, tasks):
    async with chat() as terminal:
        await terminal.enter("/agents")
        await terminal.sees("There are no sub-agents.")
        subagent = tasks.subagent("explore-1")
        await create(subagent, task("Look"), task("Report"))
        await terminal.sees("Sub-agents")
        await terminal.press("ctrl+o")
        await terminal.sees("explore-1 · 0 of 2 done")
        await terminal.press("enter")
        await terminal.sees("#1 Look", "read-only")
        before = (await stored(subagent)).tasks
        await terminal.press("space", "enter", "delete", "enter")
        assert (await stored(subagent)).tasks == before
        await update(subagent, 1, status="completed")
        await terminal.sees("✓ #1 Look")


@pytest.mark.slow
async def test_without_a_model_the_list_works_by_hand_and_a_message_is_not_lost(chat, tasks):
    async with chat() as terminal:
        await terminal.sees("No model is set")
        await terminal.press(*"/TASKS add ")
        terminal.app.post_message(events.Paste("- [ ] Milk\r\n- [ ] Eggs\r\n"))
        await terminal.sees("- [ ] Eggs")
        await terminal.press("enter")
        await terminal.sees("○ #1 Milk", "○ #2 Eggs")
        await terminal.enter("/tasks done 1")
        await terminal.sees("1 of 2 done")
        await terminal.enter("hello there")
        await terminal.sees("so I cannot answer")
        assert terminal.app.screen.query_one("Composer").text == "hello there"


async def test_renaming_and_clearing_are_left_to_other_surfaces(chat, tasks):
    await create(tasks, task("Pack"))
    async with chat() as terminal:
        for command in ("rename 1 Unpack", "clear", "clear done"):
            await terminal.enter(f"/tasks {command}")
            await until(lambda: terminal.app.screen.query_one("Composer").text)
            await terminal.sees("not available here")
        await terminal.enter("/help")
        await terminal.sees("/tasks hold 3", "/resume", but_not=["/tasks rename", "/tasks clear"])
    assert (await stored(tasks)).tasks[1].subject == "Pack"


@pytest.mark.slow
async def test_markup_and_escape_sequences_are_shown_and_not_obeyed(chat, tasks):
    await create(tasks, task(HOSTILE, description=f"{HOSTILE}\n{ESCAPES}", owner="[red]Bob"))
    await create(tasks.subagent("[red]x"), task(HOSTILE))
    link, spelt_out = "[here](https://example.org)", "here (https://example.org)"
    async with chat(saying(f"A {HOSTILE} {ESCAPES} {link}"), size=(200, 50)) as terminal:

        async def shown(*texts):
            await terminal.sees(*texts)
            assert not set(terminal.screen) & set("\x1b\x07\x9b\u202e")

        await terminal.enter(f"Q {HOSTILE} {ESCAPES}")
        await shown(f"Q {HOSTILE} \ufffd[31mred", f"A {HOSTILE} \ufffd[31mred", spelt_out, f"#1 {HOSTILE} · [red]Bob")
        terminal.app.post_message(events.Paste(f"P {ESCAPES}"))
        terminal.warnings.put(f"W [/] {ESCAPES}")
        await shown("P \ufffd[31mred", "W [/] \ufffd[31mred")
        for keys, expected in [
            (["ctrl+t"], f"{HOSTILE} \ufffd[31mred"),
            (["delete"], "Delete 1 task?"),
            (["escape", "escape", "ctrl+o"], "Tasks · [red]x"),
            (["enter"], "read-only"),
            (["escape", "ctrl+r"], "─ Conversations"),
        ]:
            await terminal.press(*keys)
            await shown(expected)


async def test_a_long_list_leaves_room_for_the_chat_in_a_small_terminal(chat, tasks):
    await create(tasks, *(task(f"Step {n} " + "word " * 40) for n in range(1, 121)))
    await update(tasks, 90, status="in_progress")
    async with chat(size=(60, 20)) as terminal:
        await terminal.sees("▸ #90 Step 90", "114 more open tasks", "/tasks shows all", "Tell the agent")


async def test_it_speaks_czech(chat, tasks):
    await create(tasks, task("Sbalit"))
    async with chat(language="cs") as terminal:
        await terminal.sees("Úkoly · ann", "před 0", "Řekněte agentovi", "Konverzace")


async def test_an_answer_is_formatted_and_wrapped_anew_and_a_persons_text_is_as_typed(chat):
    async with chat(saying("- **Ran** " + "word " * 14 + "end\n\n| a | b |\n|-|-|\n| 1 | 2 |")) as terminal:
        await terminal.enter("**Run** __init__.py")
        await terminal.sees("**Run** __init__.py", "• Ran " + "word " * 14 + "end", "1   2", but_not=["|"])
        await terminal.pilot.resize_terminal(50, 40)
        await terminal.sees("• Ran word", "word end", but_not=["word " * 14])


@pytest.mark.slow
async def test_the_end_of_a_long_draft_is_in_view(chat):
    counts = asyncio.Queue()

    async def turn(turn):
        while count := await counts.get():
            await turn.draft("".join(f"- **row** {number + 1}\n" for number in range(count)))
        return "Finished."

    async with chat(turn) as terminal:
        await terminal.enter("Go")
        for count in (1_000, 2_000):
            counts.put_nowait(count)
            await terminal.sees(f"• row {count}")
        counts.put_nowait(0)
        await terminal.sees("Finished.", but_not=["row"])
