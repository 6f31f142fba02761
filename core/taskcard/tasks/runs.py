"""A run and its steps, as values."""

from enum import StrEnum
from typing import NamedTuple


class RunState(StrEnum):
    LIVE = "live"
    LOST = "lost"  # it fell silent, and may yet come back
    SUCCEEDED = "succeeded"
    FAILED = "failed"
    STOPPED = "stopped"  # by a person, or by revoking its token


class Step(NamedTuple):
    """A script's step that has not ended. It is found by its name as the script gives it, whatever people rename."""

    name: str  # a digest
    task_id: int
    attempt: str = ""  # names the process that has come to it
    asked: bool = False  # for sign-off
    started: bool = False


class Run(NamedTuple):
    """One process with a list and card of its own."""

    title: str
    is_agent: bool  # it reads messages, and Stop ends its turn rather than the process
    started_at: float
    state: RunState = RunState.LIVE
    exit_code: int | None = None
    loss_told: bool = False
    steps: tuple[Step, ...] = ()

    @property
    def is_live(self) -> bool:
        return self.state is RunState.LIVE

    @property
    def is_over(self) -> bool:
        return self.state not in (RunState.LIVE, RunState.LOST)
