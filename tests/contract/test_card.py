"""The card appears, follows the work in place, and goes."""

import asyncio

import pytest

from taskcard.i18n import words_for
from taskcard.views.card import card_view
from tests.contract.acts import SECRET, card, cards, contents, plan, secret_task, walk
from tests.core.lists import create, ok, stored, update


async def test_one_silent_pinned_card_follows_the_work_and_goes(stage, clock):
    tasks = await plan(stage)
    first = await card(stage)
    assert first.pinned
    assert first.silent
    assert f"Tasks · {stage.ann.name} · 0 of 4 done" in first.text
    assert "#4 Deploy · blocked by #2, #3" in first.text
    assert list(first.buttons) == ["Done 2", "Hold 2", "Done 3", "Hold…", "Manage"]

    clock.advance(seconds=134)
    await update(tasks, 1, status="completed")
    await update(tasks, 2, status="in_progress", activeForm="Reading the code", owner="Eva")
    second = await card(stage)
    assert second.id == first.id
    assert "1 of 4 done" in second.text
    assert "#1 Test · 2m 14s" in second.text
    assert "#2 Fix · Reading the code · Eva" in second.text

    for task_id in (2, 3, 4):
        await update(tasks, task_id, status="completed")
    await stage.settle()
    assert stage.messages() == []
    assert stage.pings() == []
    assert SECRET not in stage.ever_public()
    assert "Reading the code" in stage.ever_public()  # so it does hold what was edited in, and deleted since


async def test_reopened_work_brings_the_card_back(stage):
    tasks = await plan(stage, "Only")
    await update(tasks, 1, status="completed")
    assert await cards(stage) == []
    await update(tasks, 1, status="pending")
    assert (await card(stage)).pinned


async def test_each_person_and_conversation_has_its_own_card(stage):
    direct = await stage.direct_conversation(stage.ann)
    here = await plan(stage, "Here")
    await plan(stage, "There", conversation=stage.other_conversation)
    await plan(stage, "Alone", conversation=direct)
    await plan(stage, "His", member=stage.bob)
    assert ["#1 Here" in seen.text for seen in await cards(stage)] == [True, False]

    await update(here, 1, status="completed")
    for conversation, subject in ((None, "His"), (stage.other_conversation, "There"), (direct, "Alone")):
        seen = await card(stage, conversation)
        assert f"#1 {subject}" in seen.text
        assert seen.pinned


async def test_pinning_can_be_turned_off(stage_class, service):
    async with stage_class(service, pin=False) as stage:
        await plan(stage)
        assert not (await card(stage)).pinned


async def test_a_restart_keeps_the_card_and_catches_up(stage):
    tasks = await plan(stage)
    before = await card(stage)
    await stage.restart()
    await update(tasks, 1, status="completed")
    after = await card(stage)
    assert (after.id, after.pinned) == (before.id, True)
    assert "1 of 4 done" in after.text


async def test_a_deleted_card_comes_back_once_at_the_next_change(stage):
    tasks = await plan(stage)
    await stage.delete(await card(stage))
    assert await cards(stage) == []
    await update(tasks, 1, status="completed")
    again = await card(stage)
    assert again.pinned
    await update(tasks, 2, status="completed")
    assert (await card(stage)).id == again.id


@pytest.mark.parametrize("removal", ["user", "conversation"])
async def test_removal_takes_the_card_down(stage, service, removal):
    await plan(stage)
    await plan(stage, "His", member=stage.bob, conversation=stage.other_conversation)
    if removal == "user":
        await service.remove_user(stage.platform, stage.ann.id)
    else:
        await service.remove_conversation(stage.platform, stage.conversation)
    assert await cards(stage) == []
    assert "#1 His" in (await card(stage, stage.other_conversation)).text


async def test_parallel_completions_and_a_rename_all_reach_the_card(stage):
    tasks = await plan(stage, *(f"Step {n}" for n in range(1, 8)))
    form = await stage.command(stage.ann, "")
    while "More 7…" not in form.buttons:
        form = await stage.press(stage.ann, form, "Next ▶")
    for label in ("More 7…", "Rename"):
        form = await stage.press(stage.ann, form, label)
    completions = [update(tasks, task_id, status="completed") for task_id in range(1, 7)]
    await asyncio.gather(stage.submit(stage.ann, form, "Last step"), *completions)
    seen = await card(stage)
    assert "6 of 7 done" in seen.text
    assert "#7 Last step" in seen.text


LITERAL = [
    "Tell @everyone <@&123> <!channel> <@U123> @some_user",
    "*bold* _it_ ~no~ `code` ||hidden|| **twice** __under__ ```fence",
    "<b>tag</b> &amp; <https://example.com|link> [a](https://example.com) a < b > c",
    "# not a heading :smile: <t:1:R> <!date^1^{ago}|x> \\* back\\slash {braces}",
    "مرحبا Příliš 日本語 👩‍👩‍👧",
]


def as_read(text):
    """Platforms that make text live by themselves are stopped with characters that draw nothing."""
    return text.translate(dict.fromkeys(map(ord, "\u200b\u2060")))


async def test_text_shows_literally_and_pings_nobody(stage):
    tasks = stage.service.tasks(stage.scope(stage.ann), display_name="*Ann* @here\u202e")
    await create(tasks, *(secret_task(subject, owner="@here") for subject in LITERAL))
    await update(tasks, 1, status="pending")
    text = as_read((await card(stage)).text)
    assert "Tasks · *Ann* @here · 0 of 5 done" in text
    for number, subject in enumerate(LITERAL, 1):
        assert f"#{number} {subject} · @here" in text
    assert LITERAL[0] in as_read((await walk(stage, "Manage", "More 1…")).text)
    await walk(stage, "Done 1")
    await stage.command(stage.ann, "add @everyone <!here> @some_user")
    await stage.settle()
    assert stage.pings() == []


@pytest.mark.parametrize("filler", ["word ", "🧪", "*<&_@"])
@pytest.mark.slow
async def test_a_long_list_makes_one_valid_card_and_every_task_is_reachable(stage, clock, filler):
    tasks = await plan(stage, *(secret_task((filler * 200)[:200]) for _ in range(120)))
    await update(tasks, 1, status="completed")
    await update(tasks, 90, status="in_progress")
    seen = await card(stage)
    assert "1 of 120 done" in seen.text
    assert "#90 " in seen.text
    shown_open = sum(f"#{task_id} " in seen.text for task_id in range(2, 121))
    assert f"{119 - shown_open} more open tasks" in seen.text

    screen, reached = await walk(stage, "Manage"), set()
    while True:
        reached |= {label for label in screen.buttons if label.startswith("More ")}
        if "Next ▶" not in screen.buttons:
            break
        clock.advance(seconds=1)
        screen = await stage.press(stage.ann, screen, "Next ▶")
    assert reached == {f"More {task_id}…" for task_id in range(1, 121)}


async def test_the_largest_texts_fit(stage):
    wide = secret_task("😀" * 1000, activeForm="<" * 1000, owner="*" * 64)
    tasks = await plan(stage, *({**wide, "description": "&_😀\n" * 16_000} for _ in range(12)))
    await ok(tasks, "TaskUpdate", {"taskId": 12, "addBlockedBy": list(range(1, 12))})
    assert "0 of 12 done" in (await card(stage)).text
    assert (await walk(stage, "Manage", "More 1…", "Read on ▶", "Rename")).kind == "form"
    assert (await walk(stage, "Manage", "Delete all")).kind == "screen"


async def test_the_card_and_panel_speak_czech(stage):
    tasks = await plan(stage)
    await stage.restart(words=words_for("cs"))
    await update(tasks, 1, status="completed")
    assert f"Úkoly · {stage.ann.name} · hotovo 1 z 4" in (await card(stage)).text
    await walk(stage, "Hotovo 2")
    assert not (await contents(tasks))[2].is_open
    form = await walk(stage, "Spravovat", "Přidat")
    assert "Přidány 2 úkoly" in (await stage.submit(stage.ann, form, "Žluťoučký\nKůň")).text


async def test_a_click_on_a_stray_copy_counts_and_takes_the_copy_down(stage):
    tasks = await plan(stage)
    true, room = await card(stage), stage.transport.room
    view = card_view(await stored(tasks), stage.words, stage.lists.now(), room, hosting=False)
    await stage.transport.post(stage.conversation, view, "lost-answer")
    _, stray = await cards(stage)
    await stage.press(stage.ann, stray, "Done 2")
    only = await card(stage)
    assert (only.id, only.pinned, "1 of 4 done" in only.text) == (true.id, True, True)
