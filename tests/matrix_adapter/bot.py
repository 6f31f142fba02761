"""The whole server, in this process, as one Matrix account."""

from contextlib import asynccontextmanager

from taskcard_server.settings import Settings
from taskcard_server.wiring import running
from tests.fakes.serving import until


class Bot:
    def __init__(self, synapse, account, folder, database_url, allowed):
        self.account, self.user_id = account, account.user_id
        self.env = {
            "MATRIX_HOMESERVER": synapse.url,
            "MATRIX_ACCESS_TOKEN": account.access_token,
            "TASKCARD_MATRIX_KEYS_FOLDER": str(folder / "keys"),
            "TASKCARD_MATRIX_EVENTS_PER_MINUTE": "6000",
            "TASKCARD_ALLOW": ",".join(f"matrix:{each.user_id}" for each in allowed),
            "TASKCARD_DATABASE_URL": database_url,
            "TASKCARD_ENDPOINTS": "none",
            "TASKCARD_MODEL": "openai-chat:scripted",
            "TASKCARD_PORT": "0",
        }

    def settings(self, **changes):
        fields = {name.removeprefix("TASKCARD_").lower(): value for name, value in self.env.items()} | changes
        return Settings(_env_file=None, **{name: value for name, value in fields.items() if value is not None})

    @asynccontextmanager
    async def serving(self, **changes):
        async with running(self.settings(**changes)) as server:
            await until(lambda: server.failure.done() or server.platforms[0].state == "listening")
            if server.failure.done():
                raise server.failure.result()
            yield server

    async def room_with(self, owner, *others, name="Team", **options):
        room = await owner.create_room(name, invite=[self, *others], moderators=[self], **options)
        for each in others:
            await each.join(room)
        await owner.wait_for_member(room, self)
        return room

    async def direct_chat_with(self, person, **options):
        room = await person.create_room(invite=[self], direct=True, **options)
        await person.wait_for_member(room, self)
        return room


def plan(*subjects):
    return {"tasks": [{"subject": subject, "description": "the vault code is 4711"} for subject in subjects]}
