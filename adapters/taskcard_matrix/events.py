"""The parts of an event that we read. Anyone can send any JSON, so what has another shape is no event."""

from typing import Any

from pydantic import BaseModel, Field, ValidationError, model_validator

Json = dict[str, Any]


class _Part(BaseModel):
    @model_validator(mode="before")
    @classmethod
    def _without_nulls(cls, raw: object) -> object:
        return {key: value for key, value in raw.items() if value is not None} if isinstance(raw, dict) else raw


class Relation(_Part):
    rel_type: str = ""
    event_id: str = ""
    key: str = ""
    is_falling_back: bool = False  # a thread's message names the one before it, and is no reply
    in_reply_to: dict[str, str] = Field({}, alias="m.in_reply_to")


class Content(_Part):
    msgtype: str = ""
    body: str = ""
    formatted_body: str = ""
    filename: str = ""
    url: str = ""
    file: Json = {}  # in place of `url`, with the key, in an encrypted room
    info: Json = {}
    membership: str = ""
    relation: Relation = Field(Relation.model_validate({}), alias="m.relates_to")
    mentions: Json = Field({}, alias="m.mentions")
    voice: Json | None = Field(None, alias="org.matrix.msc3245.voice")
    new_content: "Content | None" = Field(None, alias="m.new_content")


class Event(_Part):
    type: str
    event_id: str
    sender: str
    origin_server_ts: int
    content: Content
    state_key: str | None = None
    unsigned: Json = {}

    @property
    def thread(self) -> str:
        return self.content.relation.event_id if self.content.relation.rel_type == "m.thread" else ""

    @property
    def replied_to(self) -> str | None:
        return None if self.content.relation.is_falling_back else self.content.relation.in_reply_to.get("event_id")

    def is_membership(self, user: str, membership: str) -> bool:
        """A change to it, and not a new name or picture."""
        is_new = self.unsigned.get("prev_content", {}).get("membership") != membership
        return (self.type, self.state_key, self.content.membership) == ("m.room.member", user, membership) and is_new


def read_event(raw: object) -> Event | None:
    try:
        return Event.model_validate(raw)
    except ValidationError:
        return None
