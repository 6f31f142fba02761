"""A throwaway Synapse on a free loopback port, which talks to no other server."""

import base64
import hmac
import itertools
import json
import os
import re
import secrets
import shutil
import subprocess
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

import httpx2

from tests.fakes import needs
from tests.fakes.matrix.account import Account
from tests.fakes.postgres import free_port

SERVER_NAME = "example.test"
PASSWORD = "correct horse"
START_SECONDS = 120
UNLIMITED = {"per_second": 10_000, "burst_count": 10_000}
LOGGED_REQUEST = re.compile(r'\{(\S+)\} Processed request: .* \d+B (\d+)!? "(\w+) (\S+) ')


class Request(NamedTuple):
    user_id: str
    status: int
    method: str
    path: str


def find_python():
    """Return the Python of the environment that holds Synapse, or None."""
    python = Path(os.environ.get("TASKCARD_SYNAPSE") or Path(__file__).parents[3] / ".synapse/bin/python")
    return python.absolute() if python.exists() else None


class Synapse:
    """Keeps Synapse's default rate limits, and lifts them for each account unless a test wants them."""

    name = SERVER_NAME

    def __enter__(self):
        python = find_python()
        if python is None:
            needs.missing("Synapse is not installed: run .ci/run, or set TASKCARD_SYNAPSE to its environment's python")
        self._numbers = itertools.count(1)
        self._secret = secrets.token_hex()
        self._folder = Path(tempfile.mkdtemp(prefix="taskcard-synapse-"))
        self._process = None
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        try:
            self._start(python)
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        if self._process:
            self._process.kill()
            self._process.wait()
        shutil.rmtree(self._folder)

    async def account(self, name, *, rate_limited=False):
        """Register a new user with this display name, logged in on one device. Ids are unique: `@ann7:example.test`."""
        username = f"{re.sub('[^a-z]', '', name.lower()) or 'user'}{next(self._numbers)}"
        path = "/_synapse/admin/v1/register"
        nonce = (await self._admin.request("GET", path))["nonce"]
        login = await self._admin.request("POST", path, self._registration(nonce, username) | {"displayname": name})
        account = Account(self.url, login, name)
        if not rate_limited:
            await self.lift_rate_limit(account)
        return account

    async def log_in(self, account):
        """The same user on a new device."""
        user = {"type": "m.id.user", "user": account.user_id}
        login = {"type": "m.login.password", "identifier": user, "password": PASSWORD}
        return Account(self.url, await account.request("POST", "login", login), account.name)

    async def lift_rate_limit(self, account):
        path = f"/_synapse/admin/v1/users/{account.user_id}/override_ratelimit"
        await self._admin.request("POST", path, {"messages_per_second": 0, "burst_count": 0})

    def log_position(self):
        return (self._folder / "requests.log").stat().st_size

    def requests(self, account, since=0):
        """Every request of this user that the server has answered, from its own log. `since` is a `log_position`."""
        with (self._folder / "requests.log").open() as log:
            log.seek(since)
            found = (LOGGED_REQUEST.search(line) for line in log if f"{{{account.user_id}}}" in line)
            return [Request(match[1], int(match[2]), match[3], match[4]) for match in found if match]

    def rate_limited(self, account):
        """The requests of this user that were answered with 429."""
        return [request for request in self.requests(account) if request.status == 429]

    def _start(self, python):
        # JSON is YAML too.
        (self._folder / "homeserver.yaml").write_text(json.dumps(self._settings()))
        (self._folder / "logging.yaml").write_text(json.dumps(self._logging()))
        seed = base64.b64encode(secrets.token_bytes(32)).decode().rstrip("=")
        (self._folder / "signing.key").write_text(f"ed25519 a_test {seed}\n")
        output = self._folder / "server.log"
        with output.open("w") as log:
            command = [python, "-m", "synapse.app.homeserver", "-c", "homeserver.yaml"]
            self._process = subprocess.Popen(command, cwd=self._folder, stdout=log, stderr=log)
        deadline = time.monotonic() + START_SECONDS
        with httpx2.Client(base_url=self.url, trust_env=False, timeout=START_SECONDS) as http:
            while True:
                try:
                    nonce = http.get("/_synapse/admin/v1/register").json()["nonce"]
                    break
                except httpx2.TransportError:
                    if self._process.poll() is not None or time.monotonic() > deadline:
                        raise RuntimeError(f"Synapse did not start:\n{output.read_text()}") from None
                    time.sleep(0.1)
            answer = http.post("/_synapse/admin/v1/register", json=self._registration(nonce, "admin", admin=True))
        self._admin = Account(self.url, answer.raise_for_status().json(), "Admin")

    def _registration(self, nonce, username, admin=False):
        signed = "\0".join([nonce, username, PASSWORD, "admin" if admin else "notadmin"])
        mac = hmac.new(self._secret.encode(), signed.encode(), "sha1").hexdigest()
        return {"nonce": nonce, "username": username, "password": PASSWORD, "admin": admin, "mac": mac}

    def _settings(self):
        resources = [{"names": ["client", "media"], "compress": False}]
        return {
            "server_name": SERVER_NAME,
            "public_baseurl": self.url,
            "listeners": [{"port": self.port, "bind_addresses": ["127.0.0.1"], "type": "http", "resources": resources}],
            "database": {"name": "sqlite3", "args": {"database": ":memory:"}},
            "log_config": str(self._folder / "logging.yaml"),
            "media_store_path": str(self._folder / "media"),
            "signing_key_path": str(self._folder / "signing.key"),
            "registration_shared_secret": self._secret,
            "macaroon_secret_key": self._secret,
            # Nothing leaves the machine.
            "report_stats": False,
            "trusted_key_servers": [],
            "federation_domain_whitelist": [],
            "send_federation": False,
            "url_preview_enabled": False,
            # These count by address, which all accounts share.
            "rc_registration": UNLIMITED,
            "rc_login": {"address": UNLIMITED, "account": UNLIMITED},
            # Work that no test looks at.
            "bcrypt_rounds": 4,
            "presence": {"enabled": False},
            "push": {"enabled": False},
            "stats": {"enabled": False},
            "enable_search": False,
            "user_directory": {"enabled": False},
            "update_user_directory_from_worker": "nobody",
            "gc_thresholds": [50_000, 20, 100],
        }

    def _logging(self):
        return {
            "version": 1,
            "disable_existing_loggers": False,
            "handlers": {
                "errors": {"class": "logging.StreamHandler"},
                "requests": {"class": "logging.FileHandler", "filename": str(self._folder / "requests.log")},
            },
            "loggers": {"synapse.access": {"level": "INFO", "handlers": ["requests"], "propagate": False}},
            "root": {"level": "ERROR", "handlers": ["errors"]},
        }
