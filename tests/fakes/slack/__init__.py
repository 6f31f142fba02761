"""A strict Slack on loopback: Web API, Socket Mode, signed HTTP events, and people who use the app.

    async with FakeSlack() as slack:             # or FakeSlack.from_manifest(manifest)
        ...                                      # start the app on api_url, bot_token and app_token, or on slack.env
        asked = await slack.ann.mention("plan a trip")
        [card] = await slack.until(slack.pinned)
        assert card.thread_ts == asked.message.ts and "Book" in card.visible_text and not card.pings

        await slack.bob.click(card, "Done 1")
        [refusal] = await slack.until(lambda: slack.bob.ephemerals)

        await slack.ann.click(card, "Manage")
        await slack.until(lambda: slack.ann.modal)
        ack = await slack.ann.submit({"Name": "Pack"})
        assert not ack.errors and not slack.ever_public("a private description")

        slack.fail("chat.update", retry_after=2)
        assert slack.violations == []

`violations` holds the app's own mistakes: bad payloads, a reused trigger, an exceeded rate, a missing ack. Errors that
a correct app also meets (a deleted message, a withheld scope, an injected fault) appear only in `calls`.

This is a model, never compared with the live service. Where Slack's behaviour is uncertain it takes the reading that is
worst for the app: lengths count UTF-16 units, fallback text pings, and a button's `response_url` replaces the message.
"""

from .delivery import Ack
from .model import Channel, Message, View
from .people import CannotDo, Person
from .server import Call, FakeSlack

__all__ = ["Ack", "Call", "CannotDo", "Channel", "FakeSlack", "Message", "Person", "View"]
