"""A person whose client encrypts wherever the room asks for it.

async with EncryptedAccount(await synapse.account("Ann"), tmp_path) as ann:
    room = await ann.create_room(invite=[bot], direct=True, encrypted=True)

The account that it was made from still sends and reads without keys.
"""

import asyncio

import nio
from nio.crypto.attachments import decrypt_attachment, encrypt_attachment

from tests.fakes.matrix.account import Account


class EncryptedAccount(Account):
    """Syncs before each send and read, and never in the background."""

    def __init__(self, account, keys_folder):
        super().__init__(account.homeserver, vars(account), account.name)
        keys_folder.mkdir(parents=True, exist_ok=True)
        config = nio.AsyncClientConfig(encryption_enabled=True)
        self.client = nio.AsyncClient(self.homeserver, self.user_id, self.device_id, str(keys_folder), config)
        self._decrypted = {}
        self._syncing = asyncio.Lock()
        self._syncs = 0

    async def __aenter__(self):
        self.client.restore_login(self.user_id, self.device_id, self.access_token)
        await self.sync()
        return self

    async def __aexit__(self, *_):
        await self.client.close()

    async def sync(self):
        """Take in new rooms, devices and keys, and publish this device's keys."""
        async with self._syncing:
            # A new filter each time, since Synapse answers a repeated sync from a cache.
            self._syncs += 1
            answer = await self.client.sync(timeout=0, sync_filter={"presence": {"types": [str(self._syncs)]}})
            assert isinstance(answer, nio.SyncResponse), answer
            if self.client.should_upload_keys:
                await self.client.keys_upload()
            if self.client.should_query_keys:
                await self.client.keys_query()
            await self.client.send_to_device_messages()

    async def send(self, room, content, type="m.room.message"):
        await self.sync()
        answer = await self.client.room_send(room, type, content, ignore_unverified_devices=True)
        assert isinstance(answer, nio.RoomSendResponse), answer
        return answer.event_id

    async def send_undecryptable(self, room):
        """Send a message whose key nobody was given."""
        content = {
            "algorithm": "m.megolm.v1.aes-sha2",
            "ciphertext": "AwgAEhAAAAAAAAAAAAAAAAAAAAAA",
            "device_id": self.device_id,
            "sender_key": self.client.olm.account.identity_keys["curve25519"],
            "session_id": "A" * 43,
        }
        return await super().send(room, content, "m.room.encrypted")

    async def events(self, room):
        events = await super().events(room)
        await self.sync()
        return [self._decrypt(room, event) for event in events]

    async def download(self, message):
        if not (file := message.content.get("file")):
            return await super().download(message)
        return decrypt_attachment(
            await self._fetch(file["url"]), file["key"]["k"], file["hashes"]["sha256"], file["iv"]
        )

    async def _attachment(self, room, data, media_type):
        if not await self.state(room, "m.room.encryption"):
            return await super()._attachment(room, data, media_type)
        ciphertext, keys = encrypt_attachment(data)
        return {"file": {"url": await self.upload(ciphertext), **keys}}

    def _decrypt(self, room, event):
        id = event["event_id"]
        if event["type"] == "m.room.encrypted" and event["content"] and id not in self._decrypted:
            try:
                plain = self.client.decrypt_event(nio.Event.parse_encrypted_event(event | {"room_id": room})).source
            except nio.EncryptionError:
                return event
            # A relation travels outside the ciphertext.
            relation = {key: value for key, value in event["content"].items() if key == "m.relates_to"}
            content = plain["content"] | relation
            self._decrypted[id] = event | {"type": plain["type"], "content": content, "decrypted": True}
        return self._decrypted.get(id, event)
