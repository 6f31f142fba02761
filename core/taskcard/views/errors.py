"""A refusal in a person's words. The text that models get talks of tools and fields."""

from taskcard.i18n import Words
from taskcard.tasks.limits import PERSON_SUBJECT_CHARACTERS
from taskcard.tasks.refusal import Reason, Refusal
from taskcard.tasks.requests import Decision
from taskcard.text import shorten
from taskcard.views.components import Toast
from taskcard.views.requests import outcome
from taskcard.views.status import id_list, short_name

_QUOTED_CHARACTERS = 100


def refused(refusal: Refusal, words: Words) -> Toast:
    field, line = refusal.facts.get("field", ""), refusal.facts.get("line")
    return Toast(explain(refusal, words), refused=True, field=str(field), line=line if isinstance(line, int) else 0)


def explain(refusal: Refusal, words: Words) -> str:
    reason = _about_field(refusal, words) or _reason(refusal, words)
    if "line" not in refusal.facts:
        return reason
    return words.say("Nothing was added, because of line {line}, {start}.", **refusal.facts) + " " + reason


def _about_field(refusal: Refusal, words: Words) -> str | None:
    names = {
        "subject": words.say("The name"),
        "description": words.say("The description"),
        "owner": words.say("The owner"),
        "title": words.say("The title"),
    }
    field = str(refusal.facts.get("field"))
    facts = refusal.facts | {"field": names.get(field)}
    match refusal.reason:
        case Reason.EDIT_CONFLICT if field == "description":  # it is private, so it is not quoted
            return words.say("Someone changed the description meanwhile, so nothing was saved.")
        case Reason.EDIT_CONFLICT:
            return words.say(
                "Someone changed this to “{theirs}” meanwhile, so “{yours}” was not saved. "
                "To replace it, open the form again.",
                theirs=shorten(str(facts["theirs"]), _QUOTED_CHARACTERS),
                yours=shorten(str(facts["yours"]), PERSON_SUBJECT_CHARACTERS),
            )
        case _ if field not in names:
            return None
        case Reason.BLANK:
            return words.say("{field} is blank. Type some text.", **facts)
        case Reason.NOT_ONE_LINE if field == "description":
            return words.say("{field} holds a character that cannot be stored.", **facts)
        case Reason.NOT_ONE_LINE:
            return words.say("{field} must be one line of plain text.", **facts)
        case Reason.TOO_LONG:
            return words.say("{field} is too long. Characters: {length}. The limit: {limit}.", **facts)
    return None


def _reason(refusal: Refusal, words: Words) -> str:
    facts = refusal.facts
    match refusal.reason:
        case Reason.BLANK:
            return words.say("That is blank. Type some text.")
        case Reason.NOT_ONE_LINE:
            return words.say("That must be one line of plain text.")
        case Reason.TOO_LONG:
            return words.say("That is too long. Characters: {length}. The limit: {limit}.", **facts)
        case Reason.NO_SUCH_TASK:
            return words.say("There is no task #{id}. It may have been deleted.", **facts)
        case Reason.WAITS_FOR_ITSELF:
            return words.say("Task #{id} cannot wait for itself.", **facts)
        case Reason.CYCLE:
            cycle = shorten(str(facts["cycle"]), _QUOTED_CHARACTERS)
            return words.say("These tasks would wait for each other in a cycle: {cycle}", cycle=cycle)
        case Reason.TOO_MANY_TASKS:
            return words.say("The list is full: its limit is {limit} tasks. Delete some first.", **facts)
        case Reason.TOO_MANY_EDGES:
            return words.say("The list is full: its limit is {limit} blockers. Remove some first.", **facts)
        case Reason.TOO_MUCH_TEXT:
            return words.say("The list is full: its limit is 16 MiB of text. Delete some tasks first.")
        case Reason.SHARED_DESCRIPTION:
            return words.say("A description belongs to one task. Add that task alone, or leave the description empty.")
        case Reason.HOLD_COMPLETED:
            return words.say("Task #{id} is done, and only an open task can be held.", **facts)
        case Reason.NOT_YOURS:
            return words.say(
                "This list belongs to {name}, and only they can do that.", name=short_name(str(facts["name"]))
            )
        case Reason.NO_SIGN_OFF if facts["asks"]:
            return words.say(
                "A call waits for approval there. Use the buttons of its request, which show what will run."
            )
        case Reason.NO_SIGN_OFF:
            return words.say("Task #{id} does not wait for approval, so nothing changed.", **facts)
        case Reason.NOT_YOURS_TO_ANSWER:
            return words.say("This request is for someone else to answer, so nothing changed.")
        case Reason.REQUEST_CLOSED if isinstance(decision := facts["decision"], Decision):
            return words.say("This request is closed, so nothing changed.") + " " + outcome(None, decision, words)
        case Reason.READ_ONLY:
            return words.say("A sub-agent's list is read-only.")
        case Reason.TOO_MANY_MESSAGES:
            return words.say("The agent has not read your earlier messages yet. Send this one when it has.")
        case Reason.NOT_IDS:
            return words.say("Write task numbers like this: 3, #3, 2,3 or 2-4.")
        case Reason.NOTHING_TO_UNDO:
            return words.say("You have no change here from the last 24 hours to undo.")
        case Reason.NOT_LAST_CHANGE:
            return words.say("That is not your last change here, and only that one can be undone.")
        case Reason.CHANGED_SINCE if isinstance(ids := facts["ids"], list):
            what = id_list(ids) or words.say("the title")
            return words.say("Nothing was undone, because of later changes to {what}.", what=what)
        case Reason.TOO_LARGE_TO_UNDO:
            return words.say("Your last change deleted too much to be undone.")
        case Reason.ANSWER_STANDS:
            return words.say("Your last action answered a request, and that cannot be undone.")
        case Reason.OTHER_TEAM_LIST:
            return words.say(
                "This conversation has a team list already. It belongs to {name}.", name=short_name(str(facts["name"]))
            )
        case _:
            return words.say("That is not something the list can take, so nothing changed.")


def store_is_away(words: Words) -> Toast:
    return Toast(words.say("The task database is not available. Please try again in a moment."), refused=True)
