"""Which tools a request carries, since providers limit their number."""

from collections.abc import Sequence
from itertools import zip_longest

from taskcard.tools.schemas import TOOLS
from taskcard_agent.toolset import PlainTool

OWN_TOOLS = len(TOOLS) + 2  # with Delegate and AskUser


def within_limit(by_server: Sequence[Sequence[PlainTool]], max_tools: int) -> tuple[list[PlainTool], str | None]:
    """The servers with the most tools give way. Also returns what the operator is to be told of that."""
    in_turns = [tool.definition.name for row in zip_longest(*by_server) for tool in row if tool]
    left_out = set(in_turns[max_tools - OWN_TOOLS :])
    kept = [tool for tools in by_server for tool in tools if tool.definition.name not in left_out]
    if not left_out:
        return kept, None
    return kept, (
        f"A request may carry {max_tools} tools, so these are left out: {', '.join(sorted(left_out))}. "
        "Choose with a server's includeTools or excludeTools, or raise agent.max_tools if the model takes more."
    )
