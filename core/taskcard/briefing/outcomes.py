"""What the model is told of a call that was not run, and of the answer to its question."""

from taskcard.tasks.quoting import quoted
from taskcard.tasks.requests import ARGUMENTS_CHARACTERS, MOST_OPEN, Decision, Result

_WORDS_BYTES = 8_000

OVERTAKEN = (
    "Not run: since you decided on this call, a person wrote to you or held, completed, skipped or deleted a task. "
    "Read what they did, and decide again."
)
BESIDE_HOLD = "Not run: another call of the same message was refused because of a person's hold or word. Decide again."
AFTER_DENIAL = "Not run: an earlier call of the same message was not run, and this one may build on it. Decide again."
TAKEN_AWAY = "Cancelled: a person held, skipped or deleted the task that this work is for. It may be partly done."
USED = "This call was approved and begun once before, and may or may not have taken effect. Check before you repeat it."
OTHER_APPROVERS = "Not run: who may approve it has changed since it was asked. Make the call again to ask anew."
TOO_LONG = (
    f"Not run: nobody can review arguments of more than {ARGUMENTS_CHARACTERS:,} characters. Send less at a time."
)
TOO_MANY = f"Not run: at most {MOST_OPEN} calls can wait for a person at once. Make this one afterwards."
UNANSWERED = "Not run: it was waiting for a person when the turn was stopped."


def not_approved(decision: Decision) -> str:
    if decision.result is Result.EXPIRED:
        return "Not run: nobody approved it in time, which counts as denied."
    if decision.result is not Result.DENIED:
        return "Not run: the request for approval was withdrawn."
    words = f", and wrote: {quoted(decision.text, _WORDS_BYTES)}" if decision.text else ""
    return f"Not run: {quoted(decision.name)} denied it{words}. Do not try it again unless they ask you to."


def answer(decision: Decision | None) -> str:
    if decision is None or decision.result is not Result.ANSWERED:
        return "Nobody answered. Go on without the answer if that is safe, or else say what you need."
    return f"{quoted(decision.name)} answered: {quoted(decision.text, _WORDS_BYTES)}"
