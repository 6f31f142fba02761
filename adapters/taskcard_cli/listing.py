"""What the commands that print a list share."""

from typing import TYPE_CHECKING

from taskcard_cli import common

if TYPE_CHECKING:
    from taskcard.service.lists import ListService
    from taskcard.tasks.model import TaskList


async def chosen_list(
    lists: "ListService", platform: str | None, user: str | None, conversation: str | None
) -> "TaskList | None":
    """Without a platform and a user, it is one of the caller's terminal conversations."""
    from taskcard.tasks.identity import Address
    from taskcard_cli.terminal import identity

    if platform is not None or user is not None:
        scope = common.scope_from(platform, user, conversation)
    else:
        scope = await identity.latest_scope(lists) if conversation is None else identity.own_scope(conversation)
    return await lists.read(Address(scope))


def aligned(cells: list[list[str]]) -> list[str]:
    from rich.cells import cell_len

    widths = [max(map(cell_len, column)) for column in zip(*cells, strict=True)]
    padded = (
        [cell + " " * (width - cell_len(cell)) for cell, width in zip(line, widths, strict=True)] for line in cells
    )
    return ["  ".join(line).rstrip() for line in padded]
