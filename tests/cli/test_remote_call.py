"""A call to a server behaves alike whether or not it loads the settings."""

import shutil
import ssl
import subprocess

import pytest

from tests.fakes.agent_server import agent_server, only_server
from tests.fakes.serving import taskcard

LISTED = (0, '{"success": true, "tasks": []}\n', "")


@pytest.fixture
def server():
    with agent_server() as server:
        yield server


@pytest.mark.parametrize("other", [{}, {"TASKCARD_LANGUAGE": "cs"}])
async def test_standard_input_is_sent_or_refused(tmp_path, server, other):
    env = only_server(f" {server.url}/mcp/\r\n") | other
    assert await taskcard(tmp_path, "call", "TaskList", "-", env=env, stdin='\ufeff{"a": "☂"}') == LISTED
    refused = await taskcard(tmp_path, "call", "TaskList", "-", env=env, stdin=b"\xff")
    assert refused == (2, "", "taskcard: Standard input is not UTF-8.\n")
    assert server.requests == [("/mcp/call/TaskList", '{"a": "☂"}'.encode())]


@pytest.mark.parametrize(
    ("env", "files", "expected"),
    [
        ({"TASKCARD_URL": "127.0.0.1"}, {}, "TASKCARD_URL (or url in taskcard.toml) is wrong"),
        ({"TASKCARD_TOKEN": "tc_a b"}, {}, "TASKCARD_TOKEN (or token in taskcard.toml) is wrong"),
        ({"taskcard_retention_hours": "many"}, {}, "TASKCARD_RETENTION_HOURS"),
        ({}, {"taskcard.toml": "prot = 1"}, "unknown key 'prot'"),
        ({}, {".env": "no value"}, "Line 1 of .env"),
    ],
)
async def test_a_wrong_setting_stops_the_call(tmp_path, server, env, files, expected):
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    done = await taskcard(tmp_path, "call", "TaskList", env=only_server(server.url) | env)
    assert done.code == 2 and expected in done.err and not server.requests


@pytest.mark.skipif(not shutil.which("openssl"), reason="openssl makes the certificate")
async def test_https_needs_a_trusted_certificate_for_that_host(tmp_path):
    make = "openssl req -x509 -newkey rsa:2048 -nodes -keyout key.pem -out cert.pem -subj /CN=test -addext"
    subprocess.run([*make.split(), "subjectAltName=IP:127.0.0.1"], cwd=tmp_path, check=True, capture_output=True)
    tls = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    tls.load_cert_chain(tmp_path / "cert.pem", tmp_path / "key.pem")

    def call(url, trusted):
        return taskcard(tmp_path, "call", "TaskList", env=only_server(url) | {"SSL_CERT_FILE": trusted})

    with agent_server(tls) as server:
        for done in (
            await call(server.url, None),
            await call(server.url.replace("127.0.0.1", "localhost"), "cert.pem"),
        ):
            assert done.code == 2 and "CERTIFICATE_VERIFY_FAILED" in done.err and not server.requests
        assert await call(server.url, "cert.pem") == LISTED
        (tmp_path / ".env").write_text("SSL_CERT_FILE=cert.pem\n")
        assert await call(server.url, None) == LISTED


async def test_a_proxy_is_used_except_for_this_machine(tmp_path, server):
    elsewhere = server.url.replace("127.0.0.1", "127.1")  # the same server, by a name that does not look local
    with agent_server() as proxy:
        for url in (server.url, elsewhere):
            env = only_server(url) | {"http_proxy": proxy.url, "no_proxy": None, "NO_PROXY": None}
            assert await taskcard(tmp_path, "call", "TaskList", env=env) == LISTED
    assert server.requests == [("/mcp/call/TaskList", b"{}")]
    assert proxy.requests == [(f"{elsewhere}/mcp/call/TaskList", b"{}")]
