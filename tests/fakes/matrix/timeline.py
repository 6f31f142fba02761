"""A room's events as a client shows them: edits applied, redacted events gone, reactions gathered by key."""

from dataclasses import dataclass, field


@dataclass
class Message:
    id: str
    sender: str
    content: dict
    """After the last edit. Empty for a message that could not be decrypted."""
    relation: dict
    encrypted: bool = False
    events: list = field(default_factory=list)
    """The content of the first event and of each edit, as sent."""
    reactions: dict = field(default_factory=dict)
    """Key -> {sender: the reaction's event id}, in the order of first use."""

    @property
    def body(self):
        return self.content.get("body", "")

    @property
    def html(self):
        return self.content.get("formatted_body", "")

    @property
    def edits(self):
        return len(self.events) - 1

    @property
    def thread(self):
        return self.relation["event_id"] if self.relation.get("rel_type") == "m.thread" else None

    @property
    def reply_to(self):
        return None if self.relation.get("is_falling_back") else self.relation.get("m.in_reply_to", {}).get("event_id")

    @property
    def pings(self):
        """Everyone whom the message or one of its edits notified; "@room" stands for the whole room."""
        mentions = [content.get("m.mentions", {}) for content in self.events]
        return [user for each in mentions for user in each.get("user_ids", []) + ["@room"] * bool(each.get("room"))]


def shown(events):
    """Turn a room's events, oldest first, into its messages."""
    redacted = {
        event.get("redacts") or event["content"].get("redacts")
        for event in events
        if event["type"] == "m.room.redaction"
    }
    messages = {}
    for event in events:
        id, sender, content = event["event_id"], event["sender"], event["content"]
        if id in redacted or not content:
            continue
        relation = content.get("m.relates_to") or {}
        target = messages.get(relation.get("event_id"))
        if event["type"] == "m.reaction":
            if target:
                target.reactions.setdefault(relation["key"], {})[sender] = id
        elif relation.get("rel_type") == "m.replace":
            if target and target.sender == sender and "m.new_content" in content:
                target.content = content["m.new_content"]
                target.events.append(content)
        elif event["type"] == "m.room.message":
            messages[id] = Message(id, sender, content, relation, event.get("decrypted", False), [content])
        elif event["type"] == "m.room.encrypted":
            messages[id] = Message(id, sender, {}, relation, True, [{}])
    return list(messages.values())
