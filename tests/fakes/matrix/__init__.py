"""A real Synapse on loopback, and people who use it.

ann, bot = await synapse.account("Ann"), await synapse.account("Bot", rate_limited=True)
room = await ann.create_room(invite=[bot], moderators=[bot])
await ann.say(room, "!tasks add Buy milk")
[message.body for message in await ann.read(room)]
"""

from tests.fakes.matrix.account import Account, MatrixError
from tests.fakes.matrix.encrypted import EncryptedAccount
from tests.fakes.matrix.server import Synapse
from tests.fakes.matrix.timeline import Message

__all__ = ["Account", "EncryptedAccount", "MatrixError", "Message", "Synapse"]
