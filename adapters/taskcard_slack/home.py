"""The app's Home tab, which shows what `/tasks all` does."""

import logging

from taskcard.platform import Action, Button, Origin, PlatformError, Screen, Toast, UiResponse, Verb, Words, read_action
from taskcard_slack import render
from taskcard_slack.client import Api, Json
from taskcard_slack.modals import screen_blocks

log = logging.getLogger(__name__)


def was_opened(event: Json) -> bool:
    return event.get("type") == "app_home_opened" and event.get("tab") == "home" and "user" in event


def stays_in_tab(data: str) -> bool:
    """Other buttons open the panel, so that no description is left in a tab that Slack keeps."""
    return (action := read_action(data)) is not None and action.verb is Verb.ALL


async def publish(api: Api, user: str, answer: UiResponse, words: Words) -> None:
    match answer:
        case Screen():
            body = [{"type": "header", "text": render.plain(answer.title)}, *screen_blocks(answer)]
        case Toast():
            body = [render.paragraph(answer.text)]
        case _:
            return
    refresh = Button(words.say("Refresh"), Action(Verb.ALL, place=Origin.LIST).data)
    try:
        await api.call("views.publish", user_id=user, view={"type": "home", "blocks": body + render.actions([refresh])})
    except PlatformError as error:
        log.warning("Slack did not draw the Home tab: %s", error)
