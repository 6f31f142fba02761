"""The pretend release that the demo plays through."""

from typing import NamedTuple

from taskcard.i18n import Words


class Step(NamedTuple):
    subject: str
    active_form: str
    description: str
    outcome: str  # Markdown, said once it is done
    blocked_by: tuple[int, ...] = ()  # positions in the script, from 1
    delegated: tuple[str, ...] = ()  # the tasks of a sub-agent, if one does this step


def release_steps(words: Words) -> list[Step]:
    say = words.say
    return [
        Step(
            say("Run the tests"),
            say("Running 214 tests"),
            say("Run the whole suite, to see what fails before anything changes."),
            say("213 of 214 tests pass. The one that fails is `test_login_after_timeout`."),
        ),
        Step(
            say("Find the cause of the login bug"),
            say("Waiting for a sub-agent"),
            say("People are signed out right after signing in, but only if their last session had expired."),
            say("The sub-agent found it: `session.py` keeps the old expiry time on a new session."),
            blocked_by=(1,),
            delegated=(say("Read the sign-in code"), say("Reproduce the bug"), say("Report the cause")),
        ),
        Step(
            say("Fix the login bug"),
            say("Editing session.py"),
            say("Make the smallest change that mends it, and run the tests again."),
            say("A new session now gets a new expiry time, and all 214 tests pass."),
            blocked_by=(2,),
        ),
        Step(
            say("Update the changelog"),
            say("Writing the entry"),
            say("One line that says what people will notice."),
            say("The changelog has its entry."),
        ),
        Step(
            say("Deploy to production"),
            say("Rolling out"),
            say("Tag the release and roll it out. Hold this task if you want the last word."),
            say("The release is out."),
            blocked_by=(3, 4),
        ),
    ]
