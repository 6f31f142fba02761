import re

import pytest
import yaml

from tests.fakes.model import fail, say
from tests.fakes.serving import taskcard
from tests.server.places import PLATFORMS


def failures(done):
    return "\n".join(re.findall(r"(?m)^  FAIL  (.*)", done.out))


@pytest.mark.slow
async def test_with_nothing_set_it_says_how_to_begin_and_creates_nothing(tmp_path):
    done = await taskcard(tmp_path, "doctor")
    assert (done.code, done.err) == (0, "") and list(tmp_path.iterdir()) == []
    for expected in "Set DISCORD_BOT_TOKEN", "Set TASKCARD_MODEL", "will be created", "taskcard init":
        assert expected in done.out
    assert done.out.startswith("Nothing is set up yet") and "No problems" not in done.out
    assert "pins:write" not in done.out


async def test_the_slack_manifest_alone_is_yaml(tmp_path):
    env = {"SLACK_SIGNING_SECRET": "secret", "TASKCARD_PUBLIC_URL": "https://tasks.example.com/"}
    manifest = yaml.safe_load((await taskcard(tmp_path, "doctor", "--slack-manifest", env=env)).out)
    assert manifest["settings"]["event_subscriptions"]["request_url"] == "https://tasks.example.com/slack/events"


@pytest.mark.slow
async def test_a_good_set_up_passes_and_no_event_is_taken(tmp_path, world, service):
    world.model.add(say("OK"))
    done = await taskcard(tmp_path, "doctor", env=world.env(*PLATFORMS, model=True))
    assert (done.code, failures(done), done.err) == (0, "", "")
    assert done.out.startswith("No problems found.") and "oauth_config" not in done.out
    assert f"oauth2/authorize?client_id={world.discord.bot.id}" in done.out and "is up to date" in done.out
    assert not world.discord.gateway.identifies and not world.telegram.calls_to("getUpdates", "deleteWebhook")
    assert world.violations == []


@pytest.mark.slow
async def test_every_problem_is_named_in_one_run(tmp_path, world):
    world.model.add(fail(401))
    world.slack.scopes.remove("chat:write")
    wrong = "7000000001:wrong-token-for-loopback-tests-only0"
    env = world.env(*PLATFORMS, model=True) | {"DISCORD_BOT_TOKEN": wrong, "TELEGRAM_BOT_TOKEN": wrong}
    (tmp_path / "tasks.db").mkdir()
    (tmp_path / ".env").write_text("TASKCARD_LANGAUGE=cs")
    done = await taskcard(tmp_path, "doctor", env=env)
    assert (done.code, done.err) == (1, "") and wrong not in done.out
    for cause in "TASKCARD_LANGUAGE?", "tasks.db", "DISCORD_BOT_TOKEN", "chat:write", "TELEGRAM_BOT_TOKEN", "scripted":
        assert cause in failures(done)
    assert done.out.startswith("6 problems found.")
    assert done.out.rindex("  FAIL  ") < done.out.index("  ok  ") < done.out.index("oauth_config")
