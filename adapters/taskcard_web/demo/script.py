"""The pretend release that the demo plays through."""

from typing import NamedTuple

from taskcard.i18n import Words

VERSIONS = ("2.4.1", "2.5.0")
DEPLOY_TOOL = "ops_deploy"


class Step(NamedTuple):
    subject: str
    active_form: str
    description: str
    outcome: str  # Markdown, said once it is done
    blocked_by: tuple[int, ...] = ()  # positions in the script, from 1
    delegated: tuple[str, ...] = ()  # the tasks of a sub-agent, if one does this step
    failure: str = ""  # why its first try fails
    asks_version: bool = False
    deploys: bool = False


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
            asks_version=True,
        ),
        Step(
            say("Build the release"),
            say("Building the image"),
            say("Build the image and push it to the registry."),
            say("This time the registry answered, and the image is built."),
            blocked_by=(3, 4),
            failure=say("The registry timed out"),
        ),
        Step(
            say("Deploy to production"),
            say("Rolling out"),
            say("Tag the release and roll it out, once a person has approved that."),
            say("The release is out."),
            blocked_by=(5,),
            deploys=True,
        ),
    ]
