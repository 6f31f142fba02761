"""What getChatMember proves, as it bears on tokens."""

from contextlib import asynccontextmanager

import pytest

import taskcard
from taskcard.access.allow import AllowList
from taskcard.api import lists_of
from taskcard.platform import memberships
from taskcard.service import tokens
from taskcard_server.settings import load_settings
from taskcard_server.wiring import running
from tests.contract.telegram_stage import TelegramStage
from tests.contract.test_members import connect, working
from tests.fakes.serving import until
from tests.telegram_adapter.test_attach import host


@pytest.fixture
async def stage(service):
    async with TelegramStage(service, allow=AllowList.parse("telegram:*")) as stage:
        yield stage


async def test_a_bot_that_is_no_admin_believes_only_a_ban_or_a_basic_group(stage, ann, bob, clock):
    basic, large = (stage.telegram.group(bob, ann, basic=each) for each in (True, False))
    secrets = [await connect(stage, stage.ann, str(group.id)) for group in (basic, large)]
    for group in (basic, large):
        group.members.remove(ann)
    assert await working(stage, clock, *secrets) == [False, True]
    large.banned.append(ann)
    assert await working(stage, clock, *secrets) == [False, False]


@asynccontextmanager
async def server(telegram, database_url, allow, monkeypatch):
    env = {"TASKCARD_DATABASE_URL": database_url, "TASKCARD_ALLOW": allow, "TASKCARD_PORT": "0"}
    for name, value in (telegram.env | env).items():
        monkeypatch.setenv(name, value)
    async with running(load_settings()) as started:
        yield started.lists


@asynccontextmanager
async def own_bot(telegram, database_url, allow, _):
    async with taskcard.connect(database_url) as service, host(telegram, service, allow=allow):
        yield lists_of(service)


@pytest.mark.parametrize("process", [server, own_bot])
async def test_a_running_process_revokes_by_itself(process, telegram, database_url, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(memberships, "POLL_SECONDS", 0.05)
    monkeypatch.setattr(memberships, "PAUSE_SECONDS", 0.05)
    group = telegram.group(telegram.user("Owner"), ann := telegram.user("Ann"), bot_admin=True)
    async with process(telegram, database_url, f"telegram:{group.id}", monkeypatch) as lists:
        secret, _ = await tokens.issue(lists, taskcard.Scope("telegram", str(ann.id), str(group.id)))
        await telegram.until(lambda: len(telegram.calls_to("getChatMember")) >= 2)
        assert await tokens.find(lists, secret)

        async def is_revoked():
            return await tokens.find(lists, secret) is None

        group.members.remove(ann)
        await until(is_revoked)
