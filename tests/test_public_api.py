"""What a program may rely on. Entries are only ever added here: to change or remove one breaks somebody's program."""

import dataclasses
import importlib
import inspect

import pytest
import typer

import taskcard
from taskcard.views.actions import Action, Origin, Verb, read_action
from taskcard_cli.app import build_app
from taskcard_cli.main import COMMANDS
from taskcard_server.settings import Settings, variable_of

NAMES = {
    "taskcard": "INSTRUCTIONS Card CardRow Person Scope Service SetupError Stopped StoreUnavailable SyncService "
    "SyncTasks TaskcardError Tasks ToolResult connect connect_sync tool_schemas",
    "taskcard_agent": "TaskCard",
    "taskcard_discord": "attach",
    "taskcard_matrix": "attach",
    "taskcard_slack": "attach",
    "taskcard_telegram": "attach",
}
SIGNATURES = {
    "taskcard.connect": "(url, *, retention_hours=4, reminder_interval=10, clock=None)",
    "taskcard.connect_sync": "(url, *, retention_hours=4, reminder_interval=10, clock=None)",
    "taskcard.tool_schemas": "(form)",
    "taskcard.Scope": "(platform, user, conversation)",
    "taskcard.Person": "(name, user=None)",
    "taskcard.Service.tasks": "(scope, *, display_name=None)",
    "taskcard.Service.remove_user": "async (platform, user)",
    "taskcard.Service.remove_conversation": "async (platform, conversation)",
    "taskcard.Tasks.call": "async (tool, arguments=None, *, actor=None)",
    "taskcard.Tasks.begin_turn": "async ()",
    "taskcard.Tasks.assistant_message": "async (*, final=False)",
    "taskcard.Tasks.end_turn": "async (*, interrupted=False)",
    "taskcard.Tasks.stoppable_turn": "()",
    "taskcard.Tasks.ask": "async (question, *, options=(), timeout=None)",
    "taskcard.Tasks.card": "async ()",
    "taskcard.Tasks.subagent": "(name)",
    "taskcard_agent.TaskCard": "(tasks, *, id=None, description=None, defer_loading=False, approvals=True, "
    "stoppable=False)",
    "taskcard_discord.attach": "(client, service, *, command='tasks', language='en', pin=True, allow=None, deny=None)",
    "taskcard_matrix.attach": "(bot, service, *, command='tasks', language='en', pin=True, allow=None, deny=None, "
    "events_per_minute=12.0)",
    "taskcard_slack.attach": "(app, service, *, command='tasks', language='en', pin=True, allow=None, deny=None)",
    "taskcard_telegram.attach": "(application, service, *, command='tasks', language='en', pin=True, allow=None, "
    "deny=None)",
}
FIELDS = {
    "Card": "title user_name done total rows",
    "CardRow": "id text status duration",
    "ToolResult": "data",
}
OPTIONS = {
    "init": "--platform --serve --no-serve --port",
    "serve": "--host --port --database-url --model --language --allow --public-url --endpoints --log-level "
    "--log-format",
    "demo": "--host --port --language --browser --no-browser",
    "chat": "--resume -r --conversation --model --language --database-url",
    "doctor": "--database-url --model --slack-manifest",
    "restore": "backup --lost --in-place --yes -y --database-url",
    "login": "url",
    "run": "",
    "step": "",
    "call": "tool arguments --platform --user --conversation --database-url",
    "tasks": "--platform --user --conversation --format --database-url",
    "log": "--platform --user --conversation --format --database-url",
    "mcp": "--platform --user --conversation --database-url",
    "hook": "--print-settings --approvals --listen",
    "backup": "target --database-url",
    "token create": "--platform --user --conversation --days --database-url",
    "token list": "--database-url",
    "token revoke": "token --platform --user --conversation --database-url",
    "accounts add": "name --database-url",
    "accounts link": "name --revoke --database-url",
    "accounts list": "--database-url",
    "accounts remove": "name --platform --user --yes -y --database-url",
}
SETTINGS = """
    DISCORD_BOT_TOKEN MATRIX_ACCESS_TOKEN MATRIX_HOMESERVER
    SLACK_APP_TOKEN SLACK_BOT_TOKEN SLACK_SIGNING_SECRET TASKCARD_AGENT TASKCARD_ALLOW
    TASKCARD_DATABASE_URL TASKCARD_DENY TASKCARD_DISCORD_API_URL TASKCARD_DISCORD_GATEWAY_URL
    TASKCARD_DISCORD_SHARD_COUNT TASKCARD_DISCORD_SHARD_IDS TASKCARD_ENDPOINTS TASKCARD_HOST TASKCARD_LANGUAGE
    TASKCARD_LOG_FORMAT TASKCARD_LOG_LEVEL TASKCARD_MATRIX_EVENTS_PER_MINUTE TASKCARD_MATRIX_KEYS_FOLDER
    TASKCARD_MAX_TURNS TASKCARD_MODEL TASKCARD_PERMISSIONS TASKCARD_PIN
    TASKCARD_PORT TASKCARD_PUBLIC_URL TASKCARD_REMINDER_INTERVAL TASKCARD_RETENTION_HOURS TASKCARD_SLACK_API_URL
    TASKCARD_TELEGRAM_API_URL TASKCARD_TOKEN TASKCARD_TRANSCRIPTION_MODEL TASKCARD_URL TELEGRAM_BOT_TOKEN
    TELEGRAM_WEBHOOK_SECRET
"""
VERBS = """
    done start reopen hold release stop continue manage show task add rename owner blockers filter delete prune
    clear confirm helpers helper approve retry skip holds grant deny review choose answer
    take undo log all team close tell enter
"""


def signature_of(path):
    module, *names = path.split(".")
    found = importlib.import_module(module)
    for name in names:
        found = getattr(found, name)
    parameters = inspect.signature(found).parameters.values()
    bare = inspect.Signature([each.replace(annotation=each.empty) for each in parameters if each.name != "self"])
    return "async " * inspect.iscoroutinefunction(found) + str(bare)


def options_of(command, path=""):
    if hasattr(command, "commands"):
        nested = (options_of(each, f"{path} {name}".strip()) for name, each in command.commands.items())
        return {name: options for found in nested for name, options in found.items()}
    return {path: " ".join(name for each in command.params for name in each.opts + each.secondary_opts)}


@pytest.mark.parametrize("package", NAMES)
def test_the_public_names(package):
    module = importlib.import_module(package)
    assert module.__all__ == NAMES[package].split()
    assert all(hasattr(module, name) for name in module.__all__)


def test_the_signatures():
    assert {path: signature_of(path) for path in SIGNATURES} == SIGNATURES
    classes = (taskcard.Service, taskcard.Tasks)
    methods = {f"taskcard.{each.__name__}.{name}" for each in classes for name in vars(each) if name[0] != "_"}
    assert methods <= SIGNATURES.keys()


@pytest.mark.parametrize("name", ["Service", "Tasks"])
def test_the_blocking_classes_have_the_same_methods(name):
    def methods(kind):
        public = [each for each in vars(getattr(taskcard, kind)) if each[0] != "_"]
        return {each: signature_of(f"taskcard.{kind}.{each}") for each in public}

    assert methods(f"Sync{name}") == {each: text.removeprefix("async ") for each, text in methods(name).items()}


def test_the_fields_of_results():
    found = {name: " ".join(field.name for field in dataclasses.fields(getattr(taskcard, name))) for name in FIELDS}
    assert found == FIELDS
    assert taskcard.ToolResult({"success": False}).is_error


def test_the_commands_and_their_options():
    assert options_of(typer.main.get_command(build_app(COMMANDS))) == OPTIONS


def test_the_settings():
    assert sorted(map(variable_of, Settings.model_fields)) == SETTINGS.split()


def test_the_buttons_on_cards_that_are_already_posted():
    assert list(Verb) == VERBS.split()
    assert read_action("tc_done_0123456789abcd_3__") == Action(Verb.DONE, "0123456789abcd", 3)
    assert read_action("tc_show_ab__l2_00ff") == Action(Verb.SHOW, "ab", 0, Origin.LIST, 2, "00ff")
    assert read_action("tc_task_ab_7_t_") == Action(Verb.TASK, "ab", 7, Origin.TASK)
