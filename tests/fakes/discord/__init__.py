"""A strict loopback Discord, REST and gateway, for what simcord cannot show: processes, sockets, shards and faults.

    async with FakeDiscord() as fake:
        ann, channel = fake.add_user("ann"), fake.channel
        # Start the bot: as a process with `fake.env`, or in this one inside `with fake.redirect_discord_py():`.
        await fake.ready()
        fake.faults.lose_answer("send")
        await ann.mention(channel, "plan my trip")
        [card] = await fake.until(lambda: channel.pinned)
        assert "Book a train" in card.text and card.silent and not card.pings
        answer = await fake.add_user("bob").click(card, "Done 1")
        assert answer.ephemeral and "not yours" in answer.text
        assert not fake.violations

Ids are integers. What people do is in `people.User`, what they see in `model`, sockets in `gateway.Gateway`, failures
in `faults.Faults`, and the route names that faults and `fake.calls_to` take in `rest.ROUTES`. Permissions are not
modelled, `channel.can_attach` and `channel.can_read_history` aside: inject the 403. `fake.files` holds uploads.
`spec_problems(method, path, json)` checks any request against Discord's OpenAPI file.
"""

from .checks import spec_problems
from .server import FakeDiscord

__all__ = ["FakeDiscord", "spec_problems"]
