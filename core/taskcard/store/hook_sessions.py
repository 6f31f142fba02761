"""What is known of each session and sub-agent whose hooks report to a list. Whoever saves holds the list's lock."""

import json
from dataclasses import asdict, dataclass, fields
from enum import StrEnum

from sqlalchemy import Connection, delete, select

from taskcard.store.statements import upsert
from taskcard.store.tables.hooks import HOOK_SESSIONS

_S = HOOK_SESSIONS.c


class Activity(StrEnum):
    IDLE = "idle"
    WORKING = "working"
    DELEGATING = "delegating"  # it has answered, and its sub-agents work on in the background


@dataclass(slots=True)
class Session:
    session_id: str
    subagent: str  # "" for the session's own agent
    seen_at: float
    mark: int  # the list's `interventions` when its model was last asked
    told: int  # and when it was last told what people did
    activity: Activity = Activity.IDLE
    halted: bool = False  # by Stop, until a person speaks to it
    interrupted_at: float | None = None  # if its last turn was cut off
    told_at: float | None = None  # if that was between the calls of one message, so that its model has yet to read it
    carries: bool = False  # the list's handed notices went to it
    backlog: tuple[str, ...] = ()  # notices that another session took from the list
    prompts: tuple[str, ...] = ()  # the ids of its open permission prompts
    listener: str | None = None  # the one process that may wake it
    woken_at: float | None = None  # until its next hook shows that it is awake

    @property
    def key(self) -> tuple[str, str]:
        return self.session_id, self.subagent


def load(connection: Connection, list_id: str) -> list[Session]:
    query = select(*(_S[field.name] for field in fields(Session))).where(_S.list_id == list_id)
    return [
        Session(
            **{
                **row,
                "activity": Activity(row["activity"]),
                "backlog": tuple(json.loads(row["backlog"])),
                "prompts": tuple(json.loads(row["prompts"])),
            }
        )
        for row in connection.execute(query).mappings()
    ]


def save(connection: Connection, list_id: str, session: Session) -> None:
    row = asdict(session) | {"backlog": json.dumps(session.backlog), "prompts": json.dumps(session.prompts)}
    insert = upsert(connection, HOOK_SESSIONS).values(list_id=list_id, **row)
    connection.execute(insert.on_conflict_do_update(index_elements=list(HOOK_SESSIONS.primary_key), set_=row))


def remove(connection: Connection, list_id: str, session: Session) -> None:
    that = (_S.list_id == list_id, _S.session_id == session.session_id, _S.subagent == session.subagent)
    connection.execute(delete(HOOK_SESSIONS).where(*that))
