"""Claude Code's side of the hooks, in the shapes that its manual gives, through the real `taskcard hook`."""

import json
from dataclasses import dataclass, replace
from types import SimpleNamespace

from tests.mcp_adapter.outside import TASKCARD, run

# Everything that must stay on the agent's machine holds this word.
SECRET = "confidential"
_COMMON = {
    "transcript_path": f"/home/{SECRET}/.claude/projects/shop/1.jsonl",
    "cwd": f"/home/{SECRET}/shop",
    "permission_mode": "default",
}
_TOOL = {"tool_name": "Bash", "tool_input": {"command": f"cat {SECRET}"}, "tool_use_id": "toolu_01"}
FIELDS = {
    "UserPromptSubmit": {"prompt": f"Fix the {SECRET} bug"},
    "PreToolUse": _TOOL,
    "PostToolUse": {**_TOOL, "tool_response": {"stdout": SECRET}},
    "PostToolBatch": {"tool_calls": [{**_TOOL, "tool_response": SECRET}, {**_TOOL, "tool_use_id": "toolu_02"}]},
    "PostToolUseFailure": {**_TOOL, "error": SECRET, "is_interrupt": True},
    "Stop": {"stop_hook_active": False, "last_assistant_message": SECRET},
    "StopFailure": {"error": "rate_limit", "last_assistant_message": SECRET},
    "SubagentStart": {"agent_id": "a1", "agent_type": "Explore"},
    "SubagentStop": {"agent_id": "a1", "agent_type": "Explore", "last_assistant_message": SECRET},
    "Interrupt": {"source": "user", "reason": "stop"},
    "PermissionRequest": _TOOL,
    "SessionStart": {"source": "compact"},
    "SessionEnd": {"reason": "prompt_input_exit"},
    "Notification": {"notification_type": "idle_prompt", "message": SECRET},
}


def payload(event, session="s1", **fields):
    return json.dumps({"session_id": session, "hook_event_name": event, **_COMMON, **FIELDS[event], **fields}).encode()


@dataclass
class ClaudeCode:
    site: object
    token: str
    folder: object
    session: str = "s1"
    agent_id: str | None = None

    def subagent(self, agent_id):
        return replace(self, agent_id=agent_id)

    async def hook(self, event, *flags, **fields):
        """What the hook printed, or {}."""
        if self.agent_id:
            fields |= {"agent_id": self.agent_id, "agent_type": "Explore"}
        env = {"TASKCARD_URL": self.site.url, "TASKCARD_TOKEN": self.token, "TASKCARD_HOOK_TIMEOUT": "120"}
        ran = await run(self.folder, TASKCARD, "hook", *flags, stdin=payload(event, self.session, **fields), **env)
        assert (ran.status, ran.err) == (0, "")
        return json.loads(ran.out or "{}")

    async def report(self, path, **body):
        """Straight to an endpoint, which is quicker than a process."""
        agent = {"session_id": self.session, "subagent": self.agent_id and f"Explore {self.agent_id}"}
        response = await self.site.post(f"/mcp/{path}", self.token, json.dumps(agent | body))
        assert response.status_code == 200, response.text
        return response.json()

    async def event(self, name, **facts):
        return SimpleNamespace(**await self.report("hook", event=name, **facts))

    async def context(self, event, **fields):
        """What the hook adds to the next model request, or None."""
        if not (output := await self.hook(event, **fields)):
            return None
        text = output["hookSpecificOutput"]["additionalContext"]
        assert output == {"hookSpecificOutput": {"hookEventName": event, "additionalContext": text}}
        return text

    async def call(self, tool, arguments):
        """A call of one of our tools, with whatever PreToolUse makes of its input."""
        output = await self.hook("PreToolUse", tool_name=f"mcp__taskcard__{tool}", tool_input=arguments)
        return await self.site.call(
            self.token, tool, output.get("hookSpecificOutput", {}).get("updatedInput", arguments)
        )
