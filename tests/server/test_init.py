"""`taskcard init` on a pseudo-terminal. Matrix's is in tests/matrix_adapter."""

import pytest
from dotenv import dotenv_values

from tests.fakes.model import fail, say
from tests.fakes.serving import taskcard, until
from tests.fakes.typist import at_terminal


def addresses(*fakes):
    return {name: value for fake in fakes for name, value in fake.env.items() if name.endswith("_URL")}


@pytest.mark.slow
async def test_telegram_from_a_wrong_token_to_a_card_that_works_and_a_model_that_answers(tmp_path, world):
    fake, ann, stranger = world.telegram, world.place("telegram"), world.place("telegram")
    wrong, file = "7000000001:wrong-token-for-loopback-tests-only0", tmp_path / ".env"
    file.write_bytes(b"# Mine\r\nTELEGRAM_BOT_TOKEN=\r\nOTHER=1 # stays\r\n")
    file.chmod(0o644)
    (tmp_path / "taskcard.toml").write_text('allow = ["slack:U1"]')
    world.model.add(fail(401), say("OK"), say("Hello, Ann."))
    async with at_terminal(tmp_path, "init", env=addresses(fake)) as you:
        await you.answers("Number or name", " TELE ")
        await you.sees("BotFather")
        for token in ("two words", wrong, f" TELEGRAM_BOT_TOKEN='{fake.token}' "):
            await you.answers(r"TELEGRAM_BOT_TOKEN \(hidden", token)
        await you.answers("Number or name", "4")
        await you.answers("OPENAI_BASE_URL", world.model.openai_url)
        await you.answers("OPENAI_API_KEY", world.model.api_key)
        await you.answers("The model's name", "scripted")
        await you.sees("refused the API key")
        for prompt in ("Number or name", r"OPENAI_BASE_URL \[\S+\]", "OPENAI_API_KEY", "The model's name"):
            await you.answers(prompt)
        code = await you.code()
        await ann.ask("/start")
        await until(lambda: ann.times_said("send me the code"))
        await ann.ask("BBB-BBB-BBB")
        await until(lambda: ann.times_said("not the code"))
        await ann.ask(f" {code.lower().replace('-', ' ')} ")
        await you.sees("Your card is in the chat.*The bot is running")
        await ann.press(await until(lambda: ann.shows("1 of 3"), lambda: ann), "Done 2")
        await until(lambda: ann.shows("2 of 3"))
        await stranger.ask(code)
        await until(lambda: stranger.times_said("not allowed"))
        await ann.ask("Hello")
        await until(lambda: ann.times_said("Hello, Ann."))
        assert await you.interrupts() == 0 and "taskcard serve" in you.text
        assert not any(text in you.text for text in (fake.token, wrong, "two words", world.model.api_key, "Traceback"))
    assert file.read_bytes().decode().split("\r\n") == [
        "# Mine",
        f"TELEGRAM_BOT_TOKEN={fake.token}",
        "OTHER=1 # stays",
        f"OPENAI_BASE_URL={world.model.openai_url}",
        f"OPENAI_API_KEY={world.model.api_key}",
        "TASKCARD_MODEL=openai-chat:scripted",
        f"TASKCARD_ALLOW=slack:U1,telegram:{ann.scope.user}",
        "",
    ]
    assert file.stat().st_mode & 0o777 == 0o600 and world.violations == []


@pytest.mark.slow
async def test_slack_goes_on_after_ctrl_c_and_discord_is_added_beside_it(tmp_path, world):
    slack, discord, env = world.slack, world.discord, addresses(world.slack, world.discord)
    ann, bob = slack.add_person("ann"), world.place("discord")
    async with at_terminal(tmp_path, "init", "--platform", "Slack", env=env) as you:
        await you.sees("socket_mode_enabled: true")
        for token in (slack.app_token, slack.bot_token):
            await you.answers(r"SLACK_BOT_TOKEN \(hidden", token)
        await you.answers(r"SLACK_APP_TOKEN \(hidden", "xapp-wrong")
        await you.sees(r"SLACK_APP_TOKEN \(hidden\): ")
        assert await you.interrupts() == 130
    assert dotenv_values(tmp_path / ".env") == {"SLACK_BOT_TOKEN": slack.bot_token}

    async with at_terminal(tmp_path, "init", "--no-serve", env=env) as you:
        await you.answers("Number or name")
        await you.answers(r"SLACK_APP_TOKEN \(hidden", slack.app_token)
        await you.answers("Number or name", "none")
        await ann.dm(await you.code())
        await you.sees("Your card is in the chat")
        assert await you.ends() == 0 and "socket_mode_enabled" not in you.text
    assert any("Tick this task off" in shown.visible_text for shown in ann.seen)

    shell = {"DISCORD_BOT_TOKEN": "stale-token", "TASKCARD_ALLOW": "slack:*"}
    async with at_terminal(tmp_path, "init", "--no-serve", env=env | shell) as you:
        await you.answers("Number or name", "1")
        await you.answers(r"DISCORD_BOT_TOKEN \(hidden", discord.token)
        await you.sees(f"unset DISCORD_BOT_TOKEN.*client_id={discord.bot.id}")
        await you.answers("Number or name")
        await bob.ask(await you.code())
        await you.sees(f"Add discord:{bob.scope.user} there too")
        assert await you.ends() == 0 and bob.shows("1 of 3")
    assert dotenv_values(tmp_path / ".env") == {
        "SLACK_BOT_TOKEN": slack.bot_token,
        "SLACK_APP_TOKEN": slack.app_token,
        "TASKCARD_ALLOW": f"slack:{ann.id},discord:{bob.scope.user}",
        "DISCORD_BOT_TOKEN": discord.token,
    }
    assert world.violations == []


@pytest.mark.slow
async def test_without_a_terminal_it_says_what_to_set_and_changes_nothing(tmp_path):
    done = await taskcard(tmp_path, "init")
    assert (done.code, done.err, list(tmp_path.iterdir())) == (2, "", [])
    for expected in "DISCORD_BOT_TOKEN", "SLACK_APP_TOKEN", "BotFather", "MATRIX_HOMESERVER", "TASKCARD_ALLOW=":
        assert expected in done.out
