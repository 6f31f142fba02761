"""Receipts, teams, moderators and the overview, as Discord carries them."""

import pytest

from tests.contract.acts import RecordedTurns
from tests.contract.discord_stage import DiscordStage


@pytest.fixture
async def stage(service):
    async with DiscordStage(service, turns=RecordedTurns()) as stage:
        yield stage


async def card_of(stage, member, subject="Buy milk", conversation=None):
    await stage.command(member, f"add {subject}", conversation)
    await stage.settle()
    return stage.messages(conversation)[-1]


async def test_a_receipt_is_private_and_makes_way_for_its_undo(stage):
    card = await card_of(stage, stage.ann)
    receipt = await stage.press(stage.ann, card, next(label for label in card.buttons if "Done" in label))
    assert (receipt.kind, receipt.private, list(receipt.buttons)) == ("toast", True, ["Undo"])
    undone = await stage.press(stage.ann, receipt, "Undo")
    assert (undone.id, undone.buttons) == (receipt.id, {})
    await stage.settle()
    assert [each.text for each in stage.messages()] == [card.text]


async def test_a_confirmed_question_goes_away(stage):
    await stage.make_moderator(stage.bob)
    question = await stage.command(stage.ann, "team")
    [confirm] = question.buttons
    assert (await stage.press(stage.ann, question, confirm)).kind == "nothing"
    assert int(question.id) not in stage.backend.messages[stage.channel.id]
