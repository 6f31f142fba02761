"""A message to the bot, in no platform's terms."""

from dataclasses import dataclass
from typing import Literal

from taskcard.interactions.context import Sender
from taskcard.interactions.extras import NO_EXTRAS, Extras


@dataclass(frozen=True, slots=True)
class IncomingMessage:
    sender: Sender
    text: str  # as the person typed it, without the mention of the bot or a command's name
    event_id: str  # the same each time that the platform delivers it
    message_id: str  # as the transport takes it in `reply_to`
    # Where the platform does not say, it is a command if all of it reads as one, as "tasks done 3" does.
    meant_for: Literal["command", "agent", "either"] = "either"
    private: bool = False  # nobody else is there, and the adapter can show a screen or a form in answer
    # The top of a channel, if it was written there and its threads are conversations under that key.
    above_threads: str | None = None
    unreadable: str = ""  # what to tell the sender, if the platform kept the text from us
    is_addressed: bool = True  # False if it is handed in only because of `Intake.awaits_answer`
    extras: Extras = NO_EXTRAS  # none of it is ever read as a command
