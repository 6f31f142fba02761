"""The command line that gives Claude Code a run's tools, instructions and hooks. No configuration is written."""

import atexit
import json
import os
import shlex
import shutil
import sys
import tempfile

from taskcard_mcp import client, hook

# These start no session, and some are recognised only as the first argument.
_SUBCOMMANDS = (
    *("accept-program", "agents", "attach", "auth", "auto-mode", "doctor", "gateway", "import", "install", "kill"),
    *("logs", "mcp", "plugin", "plugins", "purge", "respawn", "rm", "setup-token", "stop", "ultrareview", "update"),
    "upgrade",
)


def prepare(command: list[str], url: str, *, approvals: bool) -> list[str]:
    """Start the result with TASKCARD_URL and TASKCARD_TOKEN set. It uses a folder that goes when this process ends."""
    program, *arguments = command
    if arguments and arguments[0] in _SUBCOMMANDS:
        return command
    server = {
        "type": "http",
        "url": f"{client.base_of(url)}/mcp",
        "headers": {"Authorization": "Bearer ${TASKCARD_TOKEN}"},
        "alwaysLoad": True,
    }
    has_settings = any(argument.partition("=")[0] == "--settings" for argument in arguments)
    return [
        program,
        # Claude Code adds these up with the user's own. It takes only one --settings, so the hooks are a plugin.
        *("--mcp-config", json.dumps({"mcpServers": {"taskcard": server}})),
        *("--allowedTools", "mcp__taskcard"),
        *("--disallowedTools", *hook.OWN_TASK_TOOLS),
        *([] if has_settings else ["--settings", json.dumps({"env": {hook.RUN_VARIABLE: "1"}})]),
        # Last, as it takes one value. Those above would swallow a prompt that followed them.
        *("--plugin-dir", _plugin(approvals)),
        *arguments,
    ]


def _plugin(approvals: bool) -> str:
    # -P keeps a project's own modules from being imported in place of ours.
    command = shlex.join([sys.executable, "-P", "-m", hook.__name__, "--run"])
    settings = hook.settings(command, approvals=approvals)
    # The server's own instructions can miss the first request.
    instructions = hook.handler(f"{command} --instructions")
    settings["hooks"]["SessionStart"].append({"matcher": "startup|clear|compact", **instructions})
    settings["hooks"]["SubagentStart"].append(instructions)
    folder = tempfile.mkdtemp(prefix="taskcard-claude-")
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    for place, name, content in (("hooks", "hooks", settings), (".claude-plugin", "plugin", {"name": "taskcard"})):
        os.mkdir(os.path.join(folder, place))
        with open(os.path.join(folder, place, f"{name}.json"), "w", encoding="utf-8") as file:
            json.dump(content, file)
    return folder
