"""A throwaway PostgreSQL cluster on a free loopback port.

with PostgresCluster() as cluster:
    url = cluster.new_database()  # postgresql://postgres@127.0.0.1:PORT/test_1
    cluster.restart()  # same port and data; open connections are cut
"""

import itertools
import os
import pwd
import shutil
import socket
import subprocess
import tempfile
from pathlib import Path

from tests.fakes import needs

SETTINGS = """
listen_addresses = '127.0.0.1'
unix_socket_directories = ''
fsync = off
full_page_writes = off
max_connections = 200
"""


def find_binaries():
    """Return the folder that holds the server's programs, or None."""
    folders = []
    if initdb := shutil.which("initdb"):
        folders.append(Path(initdb).resolve().parent)
    if shutil.which("pg_config"):
        folders.append(Path(subprocess.run(["pg_config", "--bindir"], capture_output=True, text=True).stdout.strip()))
    folders += sorted(Path("/usr/lib/postgresql").glob("*/bin"), reverse=True)
    return next((folder for folder in folders if (folder / "initdb").exists()), None)


def server_account():
    """Return subprocess arguments that drop root, which PostgreSQL refuses to run as."""
    if os.geteuid() != 0:
        return {}
    try:
        account = pwd.getpwnam("postgres")
    except KeyError:
        account = pwd.getpwnam("nobody")
    return {"user": account.pw_uid, "group": account.pw_gid, "extra_groups": []}


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


class PostgresCluster:
    def __init__(self, durable=False):
        self._settings = SETTINGS + "fsync = on\nfull_page_writes = on\n" * durable

    def __enter__(self):
        self._binaries = find_binaries()
        if self._binaries is None:
            needs.missing("PostgreSQL's server programs are not installed")
        self._account = server_account()
        self._numbers = itertools.count(1)
        self._folder = Path(tempfile.mkdtemp(prefix="taskcard-postgres-"))
        self._data = self._folder / "data"
        self._log = self._folder / "server.log"
        try:
            if self._account:
                os.chown(self._folder, self._account["user"], self._account["group"])
            self._run("initdb", "-D", self._data, "-U", "postgres", "-A", "trust", "-E", "UTF8", "--no-locale", "-N")
            self.port = free_port()
            with (self._data / "postgresql.conf").open("a") as conf:
                conf.write(f"{self._settings}port = {self.port}\n")
            self.start()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        try:
            self.stop(mode="immediate")
        finally:
            shutil.rmtree(self._folder)

    @property
    def running(self):
        return (self._data / "postmaster.pid").exists()

    def new_database(self):
        """Create an empty database and return its URL."""
        name = f"test_{next(self._numbers)}"
        self._run("createdb", "-h", "127.0.0.1", "-p", self.port, "-U", "postgres", name)
        return f"postgresql://postgres@127.0.0.1:{self.port}/{name}"

    def start(self):
        """Start the server unless it runs, and wait until it accepts connections."""
        if not self.running:
            self._run("pg_ctl", "start", "-D", self._data, "-l", self._log, "-w", "-t", 120)

    def stop(self, mode="fast"):
        """Stop the server if it runs; the mode "immediate" is as good as a crash."""
        if self.running:
            self._run("pg_ctl", "stop", "-D", self._data, "-m", mode, "-w", "-t", 120)

    def restart(self):
        self.stop()
        self.start()

    def _run(self, program, *arguments):
        # A developer's PG* variables must not steer these programs to another server.
        environment = {name: value for name, value in os.environ.items() if not name.startswith("PG")}
        done = subprocess.run(
            [self._binaries / program, *map(str, arguments)],
            cwd=self._folder,
            env=environment,
            capture_output=True,
            text=True,
            **self._account,
        )
        if done.returncode:
            log = self._log.read_text() if self._log.exists() else ""
            raise RuntimeError(f"{program} failed:\n{done.stderr}{log}")
