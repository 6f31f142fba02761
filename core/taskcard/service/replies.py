"""What is said in a conversation, stored in the transaction that decides it.

A chat platform gets it through the outbox. The web chat and the terminal read it from their transcript.
"""

from taskcard.service.lists import Change, user_topic
from taskcard.store import replies, transcripts
from taskcard.store.replies import FormattedAnswer
from taskcard.store.transcripts import Author
from taskcard.text import UNSTORABLE
from taskcard.views.components import TextMessage

__all__ = ["FormattedAnswer", "add_answer", "add_message", "keep_persons_message"]


def add_answer(change: Change, answer: FormattedAnswer, reply_to: str | None) -> None:
    if not _transcribe(change, Author.AGENT, answer.markdown):
        replies.add_answer(change.connection, change.task_list.scope, change.task_list.id, answer, reply_to, change.now)
    change.wake(change.task_list.scope)


def add_message(change: Change, message: TextMessage) -> None:
    if not _transcribe(change, Author.AGENT, message.text):
        replies.add_message(change.connection, change.task_list.scope, change.task_list.id, message, change.now)
    change.wake(change.task_list.scope)


def keep_persons_message(change: Change, text: str) -> None:
    _transcribe(change, Author.PERSON, text)


def _transcribe(change: Change, author: Author, text: str) -> bool:
    """False where the platform keeps the conversation."""
    scope = change.task_list.scope
    if not scope.is_local:
        return False
    transcripts.add(change.connection, change.task_list.id, author, UNSTORABLE.sub("\ufffd", text), change.now)
    change.wake(scope)
    change.wake(user_topic(scope.platform, scope.user))
    return True
