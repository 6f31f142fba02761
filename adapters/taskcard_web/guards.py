"""What holds for every request and response, signed in or not."""

from urllib.parse import urlsplit

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from taskcard.i18n import Words

_LOOPBACK = ("localhost", "127.0.0.1", "::1")
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
        "base-uri 'none'; form-action 'self'; frame-ancestors 'none'"
    ),
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "X-Frame-Options": "DENY",
}


class Guards:
    """Refuses a Host that is not ours, as after DNS rebinding, and adds the security headers."""

    def __init__(self, app: ASGIApp, base_url: str, words: Words) -> None:
        self._app, self._words = app, words
        self._hosts = {*_LOOPBACK, urlsplit(base_url).hostname}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                headers.update(_HEADERS)
                headers["Cache-Control"] = "no-cache" if "etag" in headers else "no-store"
            await send(message)

        if scope["type"] != "http" or _host_name(Headers(scope=scope).get("host", "")) in self._hosts:
            return await self._app(scope, receive, send_with_headers)
        refusal = self._words.say(
            "The web chat does not answer to this host name. Whoever runs it can set TASKCARD_PUBLIC_URL."
        )
        return await PlainTextResponse(refusal, 400)(scope, receive, send_with_headers)


def _host_name(host: str) -> str:
    try:
        address = urlsplit(f"//{host}")
    except ValueError:
        return ""
    return address.hostname or "" if address.netloc == host and "@" not in host else ""
