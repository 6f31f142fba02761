"""Talking to a server with a token. Only the standard library is used, so that hooks and scripts start fast."""

import hashlib
import http.client
import ipaddress
import json
import os
import ssl
import tempfile
import urllib.error
import urllib.parse
import urllib.request
from functools import cache
from typing import Any

from taskcard.errors import SetupError, TaskcardError

BODY_BYTES = 1024 * 1024
TOO_LARGE = "The request is larger than 1 MiB, which is the limit."
CALL_SECONDS = 30.0


class ServerAway(TaskcardError):
    """The server did not answer, or cannot serve just now."""


def marker_path(purpose: str, secret: str) -> str:
    """Of an empty file, by which short-lived processes with the same secret tell each other something."""
    name = hashlib.sha256(os.fsencode(secret)).hexdigest()[:24]
    return os.path.join(tempfile.gettempdir(), f"taskcard-{purpose}-{name}")


def call(
    url: str, token: str, tool: str, arguments_text: str | None, *, subagent: str | None = None
) -> tuple[dict[str, Any], str | None]:
    """Run one tool on the token's list. Returns its data, and any note about people's changes."""
    query = "" if subagent is None else "?" + urllib.parse.urlencode({"subagent": subagent}, errors="replace")
    path = f"call/{urllib.parse.quote(tool, safe='', errors='replace')}{query}"
    answer = post(url, token, path, arguments_text or "", CALL_SECONDS, expecting="data")
    return answer["data"], answer.get("note")


def post(url: str, token: str, path: str, text: str, timeout: float, *, expecting: str) -> dict[str, Any]:
    """Send to an endpoint beneath /mcp. The answer is a JSON object that has the key `expecting`."""
    base, body = base_of(url), text.encode("utf-8", "backslashreplace")
    if len(body) > BODY_BYTES:
        raise TaskcardError(TOO_LARGE)
    headers = {"Authorization": f"Bearer {checked_token(token)}", "Content-Type": "application/json"}
    request = urllib.request.Request(f"{base}/mcp/{path}", body, {**headers, "User-Agent": "taskcard"})
    proxies = urllib.request.ProxyHandler({} if is_local(base) else None)
    opener = urllib.request.build_opener(_NoRedirects, _Https, proxies)
    try:
        try:
            response = opener.open(request, timeout=timeout)
        except urllib.error.HTTPError as refusal:
            response = refusal
        with response:
            status, answer = response.status, _decoded(response.read())
    except (OSError, ValueError, http.client.HTTPException) as error:
        raise ServerAway(f"The server at {base} did not answer: {getattr(error, 'reason', error)}.") from None
    if status == 200 and expecting in answer:
        return answer
    if 300 <= status < 400:
        raise SetupError(f"{base} redirects, and a token is never sent on. Set TASKCARD_URL to the final address.")
    reason = answer.get("error") or "Check that TASKCARD_URL names a taskcard server that serves /mcp."
    kind = ServerAway if status == 429 or status >= 500 else SetupError
    raise kind(f"The server at {base} answered {status}. {' '.join(str(reason).split())}")


def base_of(url: str) -> str:
    """A server's address, however it was written: with or without a final slash or /mcp."""
    try:
        parts = urllib.parse.urlsplit(url.strip())
        usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0 and "@" not in parts.netloc
    except ValueError:
        usable = False
    if not usable:
        raise SetupError("TASKCARD_URL must be an address such as https://tasks.example.com, with no password in it.")
    return f"{parts.scheme}://{parts.netloc}{parts.path.rstrip('/').removesuffix('/mcp')}"


def checked_token(token: str) -> str:
    token = token.strip()
    if not (token and token.isascii() and token.isprintable()):
        raise SetupError("TASKCARD_TOKEN must hold a token from /tasks connect or `taskcard token create`.")
    return token


def is_local(url: str) -> bool:
    """Whether the address means something only on the machine that uses it."""
    host = urllib.parse.urlsplit(url).hostname or ""
    try:
        address = ipaddress.ip_address(host)
    except ValueError:
        return host.rpartition(".")[2] == "localhost"
    return address.is_loopback or address.is_unspecified


class _NoRedirects(urllib.request.HTTPRedirectHandler):
    def redirect_request(self, *_: object, **__: object) -> None:
        return None


class _Https(urllib.request.HTTPSHandler):
    """Reading the trusted certificates is slow. urllib does so for each request, since Python 3.12 even for http."""

    def __init__(self) -> None:
        urllib.request.AbstractHTTPHandler.__init__(self)

    def https_open(self, req: urllib.request.Request) -> http.client.HTTPResponse:
        return self.do_open(http.client.HTTPSConnection, req, context=_tls_context())


@cache
def _tls_context() -> ssl.SSLContext:
    context = ssl.create_default_context()
    context.set_alpn_protocols(["http/1.1"])
    return context


def _decoded(body: bytes) -> dict[str, Any]:
    try:
        answer = json.loads(body)
    except (ValueError, RecursionError):
        return {}
    return answer if isinstance(answer, dict) else {}
