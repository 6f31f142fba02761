from asyncio import sleep

from taskcard.interactions.context import Sender
from taskcard.interactions.extras import Extras
from taskcard.platform.events import IncomingMessage
from taskcard.platform.intake import Intake
from taskcard.turns.files import IncomingFile
from tests.core.delivery.checks import said


async def test_the_files_of_a_command_are_said_to_be_unread_beside_its_answer(server, chats):
    extras = Extras(files=(IncomingFile("plan.txt", "text/plain", 4, fetch=None),))
    message = IncomingMessage(Sender("ann", "Ann", "a"), "tasks help", "event", "1", extras=extras)
    await Intake(server.dispatcher, server.delivery, chats).message(message)
    await sleep(10)
    assert sorted("files were not read" in text for text in said(chats)) == [False, True]
