"""Accounts and channels' members, as they bear on tokens."""

import pytest

from taskcard.access.allow import AllowList
from tests.contract.slack_stage import SlackStage
from tests.contract.test_members import connect, working


@pytest.fixture
async def stage(service):
    async with SlackStage(service, allow=AllowList.parse("slack:*")) as stage:
        yield stage


async def test_a_deactivated_account_loses_its_tokens_in_a_direct_message_too(stage, ann, clock):
    secret = await connect(stage, stage.ann, await stage.direct_conversation(stage.ann))
    ann.roles["deleted"] = True
    assert await working(stage, clock, secret) == [False]


async def test_members_are_read_to_the_last_page_and_once_for_all_of_a_channel(stage, slack, clock):
    for number in range(1_000):
        slack.add_person(f"a{number}")
    secrets = [await connect(stage, stage.ann), await connect(stage, stage.bob, stage.other_conversation)]
    assert await working(stage, clock, *secrets) == [True, True]
    assert len(slack.calls_to("conversations.members")) == 2


@pytest.mark.parametrize("error", ["missing_scope", "channel_not_found", "internal_error"])
async def test_a_refusal_revokes_nothing(stage, slack, clock, error):
    secret = await connect(stage, stage.ann)
    await stage.remove(stage.ann)
    slack.fail("conversations.members", error)
    assert await working(stage, clock, secret) == [True]
    slack.fail("users.info", "missing_scope")
    assert await working(stage, clock, secret) == [False]
