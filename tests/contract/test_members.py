"""The tokens of someone who leaves."""

import pytest

from taskcard.access.allow import AllowList
from taskcard.access.ids import groups_in_key
from taskcard.access.permissions import Permissions
from taskcard.platform import Call
from taskcard.platform.memberships import PAUSE_SECONDS
from taskcard.service import tokens
from taskcard_mcp.auth import Authenticator, Unauthorized
from tests.contract.acts import contents


async def connect(stage, member, conversation=None):
    return (await tokens.issue(stage.lists, stage.scope(member, conversation)))[0]


async def working(stage, clock, *secrets):
    """Which of them still open their list after the next round."""
    clock.advance(seconds=PAUSE_SECONDS)
    await stage.intake.memberships.check_if_due()
    return [await tokens.find(stage.lists, secret) is not None for secret in secrets]


async def test_someone_who_is_removed_loses_their_tokens_and_can_connect_again(stage, clock, caplog):
    [channel] = groups_in_key(stage.scope(stage.ann))
    await stage.restart(allow=AllowList.parse(f"{stage.platform}:{channel}"))
    door = Authenticator(stage.lists, stage.allow, Permissions())
    for conversation in (stage.conversation, stage.other_conversation):
        await stage.command(stage.ann, "add Buy milk", conversation)
    secrets = [await connect(stage, stage.ann, each) for each in (stage.conversation, stage.other_conversation)]
    secrets.append(await connect(stage, stage.bob))
    assert await working(stage, clock, *secrets) == [True, True, True]
    assert all([await door.admit(secret) for secret in secrets])

    await stage.remove(stage.ann)
    assert await working(stage, clock, *secrets) == [False, False, True]
    with pytest.raises(Unauthorized, match="revoked"):
        await door.admit(secrets[0])

    await stage.let_back(stage.ann)
    await stage.command(stage.ann, "add Buy bread")
    again = await connect(stage, stage.ann)
    assert await working(stage, clock, secrets[0], again) == [False, True]
    assert await door.admit(again)
    assert [task.subject for task in (await contents(stage.tasks(stage.ann))).values()] == ["Buy milk", "Buy bread"]
    assert [record for record in caplog.records if record.module == "memberships" and record.levelname != "INFO"] == []


async def test_a_direct_chat_cannot_be_left_by_leaving_a_group(stage, clock, caplog):
    await stage.restart(allow=AllowList.parse(f"{stage.platform}:*"))
    direct = await connect(stage, stage.ann, await stage.direct_conversation(stage.ann))
    shared = await connect(stage, stage.ann)
    await stage.remove(stage.ann)
    assert await working(stage, clock, direct, shared) == [True, False]
    assert [record for record in caplog.records if record.module == "memberships" and record.levelname != "INFO"] == []


async def test_asking_has_a_budget_of_its_own_and_takes_little_of_any_that_cards_need(stage):
    own, *shared = stage.real_budgets(Call.MEMBERS, "")
    assert own.key not in {
        each.key for call in (Call.POST, Call.EDIT) for each in stage.real_budgets(call, stage.conversation)
    }
    assert all(own.calls / own.seconds <= 0.1 * each.calls / each.seconds for each in shared)
