import os
import re
from pathlib import Path
from unittest import mock

import pytest

from taskcard import Scope, SetupError
from taskcard.access.allow import Admission
from taskcard_server.doctor import doubts
from taskcard_server.settings import Settings, load_settings, variable_of

ROOT = Path(__file__).parents[2]
SECRET = "123456:very-secret-value"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with mock.patch.dict(os.environ):
        yield tmp_path


def write(name, text):
    Path(name).write_bytes(text.encode() if isinstance(text, str) else text)


def refusal(**flags):
    with pytest.raises(SetupError) as caught:
        load_settings(**flags)
    assert "\n" not in str(caught.value)
    return str(caught.value)


def test_by_default_nobody_is_allowed_and_only_loopback_is_served():
    os.environ["XDG_DATA_HOME"] = "/data"
    settings = load_settings()
    assert settings.allow.admission(Scope("telegram", "5", "5")) is None
    assert settings.base_url == "http://127.0.0.1:8321"
    assert re.fullmatch(r"sqlite:///.*taskcard.tasks\.db", settings.database_url.get_secret_value())


def test_flags_beat_the_environment_which_beats_dotenv_which_beats_toml():
    write("taskcard.toml", 'port = 1\nmax_turns = 1\nreminder_interval = 1\nretention_hours = 1\nslack_bot_token = "a"')
    write(".env", "TASKCARD_PORT=2\nTASKCARD_MAX_TURNS=2\nTASKCARD_REMINDER_INTERVAL=2\nSLACK_BOT_TOKEN=b")
    os.environ.update(TASKCARD_PORT="3", TASKCARD_MAX_TURNS="3")
    settings = load_settings(port=4, max_turns=None)
    assert (settings.port, settings.max_turns, settings.reminder_interval, settings.retention_hours) == (4, 3, 2, 1)
    assert settings.slack_bot_token.get_secret_value() == "b"


def test_an_empty_value_hides_nothing_beneath_it():
    write("taskcard.toml", 'language = "cs"\nallow = ["slack:*"]')
    write(".env", "TASKCARD_LANGUAGE=\nOPENAI_BASE_URL=\nDISCORD_BOT_TOKEN= \n")
    os.environ["TASKCARD_ALLOW"] = ""
    settings = load_settings()
    assert (settings.language, settings.allow.platforms, settings.discord_bot_token) == ("cs", {"slack"}, None)
    assert "OPENAI_BASE_URL" not in os.environ


def test_a_variable_reaches_one_key_of_a_table():
    write("taskcard.toml", '[agent]\ninstructions = "Be brief."\nmax_requests = 5')
    os.environ["TASKCARD_AGENT__MAX_REQUESTS"] = "7"
    agent = load_settings().agent
    assert (agent.instructions, agent.max_requests) == ("Be brief.", 7)


@pytest.mark.parametrize(
    "text",
    [
        "TASKCARD_LANGUAGE=cs\nTASKCARD_PIN=false\nTASKCARD_ALLOW=telegram:5,slack:*\nSLACK_BOT_TOKEN=xoxb-A\n",
        "\ufeffTASKCARD_LANGUAGE=CS\r\nTASKCARD_PIN=No\r\nTASKCARD_ALLOW=Telegram: 5; slack:*,\r\n"
        "SLACK_BOT_TOKEN=xoxb-A",
        "export taskcard_language = 'cs'\n TASKCARD_PIN=0 # busy\nTASKCARD_ALLOW=\"telegram:5 slack:*\"\n"
        'slack_bot_token=" xoxb-A "\nSOMEONE_ELSES=1',
    ],
)
def test_dotenv_as_people_save_it(text):
    write(".env", text)
    settings = load_settings()
    assert (settings.language, settings.pin, settings.slack_bot_token.get_secret_value()) == ("cs", False, "xoxb-A")
    assert settings.allow.entries == {("telegram", "5"), ("slack", "*")}


def test_a_providers_key_joins_the_environment_and_a_bot_token_does_not():
    write(".env", f"ANTHROPIC_API_KEY=from-file\nOPENAI_API_KEY=from-file\nTELEGRAM_BOT_TOKEN={SECRET}")
    os.environ["OPENAI_API_KEY"] = "from-shell"
    load_settings()
    assert (os.environ["ANTHROPIC_API_KEY"], os.environ["OPENAI_API_KEY"]) == ("from-file", "from-shell")
    assert "TELEGRAM_BOT_TOKEN" not in os.environ


@pytest.mark.parametrize(
    ("name", "value", "reason"),
    [
        ("TASKCARD_RETENTION_HOURS", "0", "greater than or equal to 1"),
        ("TASKCARD_RETENTION_HOURS", "169", "less than or equal to 168"),
        ("TASKCARD_RETENTION_HOURS", "nan", "168"),
        ("TASKCARD_REMINDER_INTERVAL", "-1", "greater than or equal to 0"),
        ("TASKCARD_PORT", "tcp://10.0.0.1:80", "integer"),
        ("TASKCARD_PORT", SECRET, "integer"),
        ("TASKCARD_PIN", "maybe", "boolean"),
        ("TASKCARD_LANGUAGE", "de", "'en' or 'cs'"),
        ("TASKCARD_ALLOW", "telegram:@ann", "an id rather than a name"),
        ("TASKCARD_DENY", "telegram:@ann", "not an entry of the deny list"),
        ("TASKCARD_ENDPOINTS", "web,ftp", "'web', 'mcp' or 'metrics'"),
        ("TASKCARD_PUBLIC_URL", "tasks.example.com", "https://"),
        ("TASKCARD_DISCORD_GATEWAY_URL", "https://example.com", "wss://"),
        ("TASKCARD_DISCORD_SHARD_IDS", "0,1", "TASKCARD_DISCORD_SHARD_COUNT"),
        ("TASKCARD_AGENT", "brief", "JSON"),
        ("TELEGRAM_BOT_TOKEN", f"token {SECRET}", "copy the token again"),
        ("TELEGRAM_WEBHOOK_SECRET", SECRET, "only letters, digits"),
    ],
)
def test_a_bad_value_is_named_and_not_repeated(name, value, reason):
    os.environ[name] = value
    line = refusal()
    assert name in line and reason in line and SECRET not in line


@pytest.mark.parametrize(
    ("name", "text", "expected"),
    [
        (".env", f"A=1\n\n\nTELEGRAM_BOT_TOKEN: {SECRET}\n", "Line 4 of .env is not NAME=value"),
        (".env", f"# mine\nTELEGRAM_BOT_TOKEN=\n{SECRET}\n", "Line 3 of .env is not NAME=value"),
        (".env", f'TELEGRAM_BOT_TOKEN="{SECRET}\n', "Line 1 of .env is not NAME=value, or lacks a closing quote"),
        (".env", "TASKCARD_PIN=false".encode("utf-16"), ".env cannot be read: it is not UTF-8"),
        ("taskcard.toml", "language = cs", "taskcard.toml cannot be read: Invalid value (at line 1"),
        ("taskcard.toml", "retention_hour = 5", "unknown key 'retention_hour'. Did you mean retention_hours?"),
        ("taskcard.toml", "TASKCARD_PORT = 5", "Did you mean port?"),
        ("taskcard.toml", "[agent]\nport = 5", "has port inside [agent]. Move it above the first table."),
        ("taskcard.toml", "[permissions.broad]\ndenny = []", "unknown key 'permissions.broad.denny'"),
        ("taskcard.toml", "[agent]\nmax_requests = 0", "agent.max_requests in taskcard.toml is wrong"),
        ("taskcard.toml", "allow = true", "not an entry of the allow list"),
    ],
)
def test_a_bad_file_gets_one_line_that_says_where(name, text, expected):
    write(name, text)
    line = refusal()
    assert expected in line and SECRET not in line


def test_settings_that_were_probably_not_meant_are_pointed_out():
    write(".env", "TASKCARD_ALOW=slack:*\nTASKCARD_COLOUR=red\nSLACK_APP_TOKEN=xapp-1\nTELEGRAM_WEBHOOK_SECRET=s")
    os.environ.update(TASKCARD_DISCORD_BOT_TOKEN="x", TELEGRAM_BOT_TOKEN=SECRET, TASKCARD_SERVICE_HOST="10.0.0.1")
    lines = doubts(load_settings(allow="telegran:5"))
    assert lines[:3] == [
        "TASKCARD_ALOW is not a setting, and is ignored. Did you mean TASKCARD_ALLOW?",
        "TASKCARD_COLOUR is not a setting, and is ignored.",
        "TASKCARD_DISCORD_BOT_TOKEN is not a setting, and is ignored. Did you mean DISCORD_BOT_TOKEN?",
    ]
    expected = ["admits nobody on Telegram", "names telegran", "Slack is off", "Telegram is polled"]
    assert all(part in line for part, line in zip(expected, lines[3:], strict=True))


def test_the_samples_load_as_they_are_and_state_the_defaults():
    defaults = load_settings()
    write(".env", (ROOT / "deploy/env.example").read_text().replace("# TASKCARD_", "TASKCARD_"))
    assert load_settings() == defaults and doubts(defaults) == []

    write(".env", "")
    write("taskcard.toml", (ROOT / "deploy/taskcard.example.toml").read_text())
    sample = load_settings()
    assert {name for name, value in sample if value != getattr(defaults, name)} == {"agent", "permissions"}
    assert sample.permissions.for_user(Scope("slack", "U1", "C"), Admission.BROAD).allows("TaskCreate")


def test_the_manual_has_every_setting_and_no_other():
    manual = (ROOT / "docs/settings.md").read_text()
    assert set(re.findall(r"(?m)^\| `([A-Z_]+)` \|", manual)) == set(map(variable_of, Settings.model_fields))
    defaults = load_settings()
    for field, value in defaults:
        if isinstance(value, str | int | float):
            assert f"| `{variable_of(field)}` | `{str(value).lower().removesuffix('.0')}` |" in manual
    for key in type(defaults.agent).model_fields:
        assert f"`{key}`" in manual
