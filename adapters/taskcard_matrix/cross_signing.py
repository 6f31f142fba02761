"""The bot's identity, which signs its device. A client that trusts only signed devices cannot talk to it otherwise."""

import hmac
import secrets
from base64 import b64encode
from contextlib import suppress
from pathlib import Path

import nio
from Crypto.Signature import eddsa

from taskcard.platform import PlatformError
from taskcard_matrix.client import Client
from taskcard_matrix.events import Json
from taskcard_matrix.keys import file_of, published


class _SigningKey:
    def __init__(self, user: str, usage: str, secret: bytes) -> None:
        self._user, self._key = user, eddsa.import_private_key(hmac.digest(secret, usage.encode(), "sha256"))
        self._public = b64encode(self._key.public_key().export_key(format="raw")).decode().rstrip("=")
        self.json: Json = {"user_id": user, "usage": [usage], "keys": {f"ed25519:{self._public}": self._public}}

    def signed(self, what: Json) -> Json:
        bare = {name: value for name, value in what.items() if name not in ("signatures", "unsigned")}
        signature = b64encode(eddsa.new(self._key, "rfc8032").sign(nio.Api.to_canonical_json(bare).encode()))
        return bare | {"signatures": {self._user: {f"ed25519:{self._public}": signature.decode().rstrip("=")}}}


async def sign_device(client: Client, folder: Path) -> None:
    """An account without an identity gets one. Another client's is never replaced, since people may trust it."""
    (device, signers), file = await published(client), file_of(folder, client.me).with_suffix(".identity")
    if not signers:
        file.touch(mode=0o600)
        file.write_bytes(secrets.token_bytes(32))
    if not file.exists() or _is_signed(device, signers):
        return
    secret = file.read_bytes()
    keys = {usage: _SigningKey(client.me, usage, secret) for usage in ("master", "self_signing", "user_signing")}
    with suppress(PlatformError):  # some homeservers want a password for it, and `why_unsigned` has the way out
        if not signers:
            identity = {f"{usage}_key": keys["master"].signed(key.json) for usage, key in keys.items()}
            await client.request("POST", "v3", "keys", "device_signing", "upload", body=identity)
        signature = {client.me: {client.sdk.device_id: keys["self_signing"].signed(device)}}
        await client.request("POST", "v3", "keys", "signatures", "upload", body=signature)


async def why_unsigned(client: Client) -> str | None:
    (device, signers), name = await published(client), client.sdk.device_id
    if not device or _is_signed(device, signers):
        return None
    return (
        "The bot's device is not cross-signed, so some clients cannot talk to it in encrypted rooms. Sign in to "
        f"Element Web as the bot, and type in any room: /verify {name} {device['keys'][f'ed25519:{name}']}"
    )


def _is_signed(device: Json, signers: Json) -> bool:
    return any(key in device["signatures"][device["user_id"]] for key in signers)
