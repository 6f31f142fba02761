"""The bot's device: its encryption keys, which one folder holds, and their upkeep."""

import hashlib
from pathlib import Path

import nio

from taskcard.platform import SetupError
from taskcard_matrix.client import NEW_TOKEN, Client
from taskcard_matrix.events import Json


def file_of(folder: Path, *names: str | None) -> Path:
    return folder / f"{hashlib.sha256(' '.join(map(str, names)).encode()).hexdigest()[:16]}.db"


async def published(client: Client) -> tuple[Json, Json]:
    """The keys of the bot's device, and those by which its account signs devices. Either may be empty."""
    found = await client.request("POST", "v3", "keys", "query", body={"device_keys": {client.me: []}})
    device = found["device_keys"].get(client.me, {}).get(client.sdk.device_id, {})
    return device if "keys" in device else {}, found.get("self_signing_keys", {}).get(client.me, {}).get("keys", {})


async def check_device(client: Client, folder: Path) -> None:
    """A device's keys can never change, so a second set for it would leave every message unreadable."""
    if not (device := client.sdk.device_id):
        raise SetupError(f"MATRIX_ACCESS_TOKEN belongs to no device, so it cannot encrypt. {NEW_TOKEN}")
    if (await published(client))[0] and not file_of(folder, client.me, device).exists():
        raise SetupError(
            f"The keys of the Matrix device {device} are not in {folder}: its token was copied from another client, "
            f"or the folder was lost. Bring the folder back, or name it in TASKCARD_MATRIX_KEYS_FOLDER. Or: {NEW_TOKEN}"
        )


def with_keys(client: Client, folder: Path) -> nio.AsyncClient:
    """A new client that knows what the folder holds now, which another process may have used meanwhile."""
    file = file_of(folder, client.me, client.sdk.device_id)
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        file.touch(mode=0o600)
    except OSError as error:
        raise SetupError(f"{file} cannot be written: {error.strerror}. See TASKCARD_MATRIX_KEYS_FOLDER.") from None
    sdk = new_client(client.sdk.homeserver, file)
    sdk.restore_login(client.me, client.sdk.device_id or "", client.sdk.access_token)
    return sdk


def new_client(homeserver: str, file: Path | None = None) -> nio.AsyncClient:
    """It retries nothing, since delivery does."""
    store, name = nio.store.SqliteStore, file.name if file else ""
    config = nio.AsyncClientConfig(store, store_name=name, max_limit_exceeded=0, max_timeouts=0, request_timeout=30)
    return nio.AsyncClient(homeserver, store_path=str(file.parent) if file else "", config=config)


async def keep_up(client: Client, sync: nio.SyncResponse) -> None:
    """What nio's own loop does after each sync."""
    sdk = client.sdk
    if sdk.olm and sync.device_key_count.signed_curve25519 == 0:
        sdk.olm.uploaded_key_count = 0  # nio takes a zero for no news, and would never upload again
    if sdk.should_upload_keys:
        await client.call(sdk.keys_upload())
    if sdk.should_query_keys:
        await client.call(sdk.keys_query())
    if sdk.should_claim_keys:
        await client.call(sdk.keys_claim(sdk.get_users_for_key_claiming()))
    await client.call(sdk.send_to_device_messages())
