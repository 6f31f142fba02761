import json
import shutil

import pytest
import vodozemac

from taskcard_server.doctor import examine


async def keys_of(account, seen_by):
    found = await seen_by.request("POST", "keys/query", {"device_keys": {account.user_id: []}})
    devices, master, signer = (found[f"{kind}_keys"][account.user_id] for kind in ("device", "master", "self_signing"))
    return devices[account.device_id], master, signer


def is_signed(what, by):
    [(key_id, key)] = by["keys"].items()
    if not (signature := what["signatures"][by["user_id"]].get(key_id)):
        return False
    bare = {name: value for name, value in what.items() if name not in ("signatures", "unsigned")}
    text = json.dumps(bare, sort_keys=True, separators=(",", ":")).encode()
    vodozemac.Ed25519PublicKey.from_base64(key).verify_signature(
        text, vodozemac.Ed25519Signature.from_base64(signature)
    )
    return True


async def serve_once(bot, account):
    """Returns what `doctor` then finds wrong."""
    options = {"matrix_access_token": account.access_token, "model": None}
    async with bot.serving(**options):
        pass
    return [finding.text for finding in (await examine(bot.settings(**options)))["Matrix"] if not finding.ok]


async def test_one_identity_signs_the_bots_device_and_that_of_a_new_login(bot, ann, synapse):
    identities = []
    for account in (bot.account, await synapse.log_in(bot.account)):
        assert await serve_once(bot, account) == []
        device, master, signer = await keys_of(account, seen_by=ann)
        assert is_signed(device, by=signer) and is_signed(signer, by=master)
        identities.append(master["keys"])
    assert identities[0] == identities[1]


@pytest.mark.slow
@pytest.mark.parametrize("loss", ["folder", "content"])
async def test_another_identity_stays_and_the_way_to_sign_is_named(bot, ann, synapse, tmp_path, caplog, loss):
    await serve_once(bot, bot.account)
    _, before, _ = await keys_of(bot.account, seen_by=ann)
    if loss == "folder":
        shutil.rmtree(tmp_path / "keys")
    else:
        next((tmp_path / "keys").glob("*.identity")).write_bytes(b"")
    again = await synapse.log_in(bot.account)
    [problem] = await serve_once(bot, again)
    device, master, signer = await keys_of(again, seen_by=ann)
    assert master["keys"] == before["keys"] and not is_signed(device, by=signer)
    assert problem.endswith(f"/verify {again.device_id} {device['keys'][f'ed25519:{again.device_id}']}")
    assert problem in caplog.text
