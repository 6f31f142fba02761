"""What the page says of an agent that holds a token for the list."""

from taskcard.i18n import Words
from taskcard.tasks import graph
from taskcard.tasks.model import Phase, TaskList
from taskcard.views.components import Line


def outside_agent(task_list: TaskList, words: Words, now: float) -> Line | None:
    """None where the card says all that is known."""
    turn, say = task_list.turn, words.say
    phase = turn.phase(now)
    if turn.heard_at is None or not turn.driver.is_outside:
        return None if task_list.has_open_work else Line(say("Your agent has not checked in yet."))
    if phase is Phase.STOPPING:
        return Line(say("Your agent is stopping…"))
    if task_list.open_requests(now):
        return Line(say("Your agent waits for you."))
    if phase is Phase.RUNNING and turn.driver.reports_turns:
        return Line(say("Your agent is working."))
    if task_list.tasks and not task_list.has_open_work:
        return Line(say("Your agent has finished its tasks."))
    if graph.waits_for_people(task_list):
        return Line(say("Your agent waits for you."))
    if phase is Phase.IDLE and turn.driver.reports_turns:
        return Line(say("Your agent has ended its turn."))
    # Without hooks, only its tool calls are seen.
    return None if task_list.has_open_work else Line.since(say("Your agent was last heard from"), turn.heard_at)
