"""Looking at runs as people do."""

import json

from sqlalchemy import select

from taskcard.i18n import words_for
from taskcard.store.tables.delivery import REPLIES
from taskcard.store.tables.lists import LISTS
from taskcard.views.card import CardLimits, card_view


async def runs_of(site):
    """The oldest first."""
    ids = await site.lists.database.read(lambda c: c.scalars(select(LISTS.c.id).where(LISTS.c.run.is_not(None))).all())
    return sorted([await site.lists.read(each) for each in ids], key=lambda each: (each.run.started_at, each.title))


def card_of(site, task_list):
    return card_view(task_list, words_for(), site.lists.now(), CardLimits(20, 10, lambda _: True), hosting=True)


def buttons_of(site, task_list):
    card = card_of(site, task_list)
    return {button.label: button.data for button in (*card.task_buttons, *card.list_buttons)} if card else {}


async def said(site):
    """Each line for the chat, and whether it mentions anyone."""
    stored = await site.lists.database.read(lambda c: c.scalars(select(REPLIES.c.content).order_by(REPLIES.c.id)).all())
    messages = [json.loads(content)["message"] for content in stored]
    return [(message["text"], bool(message["mentions"])) for message in messages]
