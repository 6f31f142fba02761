"""Discord's file host. An address is signed, and needs no token."""

from urllib.parse import quote

from aiohttp import web

from .model import snowflake


class Files:
    def __init__(self, fake):
        self._fake, self._stored = fake, {}
        self.downloads = []  # The name of each file asked for.

    def upload(self, name, data, content_type=None, **fields):
        """An attachment's JSON. `data` is bytes, or a function that gives the host's response."""
        key = str(snowflake())
        self._stored[key] = data
        url = f"{self._fake.api_url.removesuffix('/api/v10')}/attachments/{key}/{quote(name)}?ex=1&hm=signed-{key}&"
        size = len(data) if isinstance(data, bytes) else 1
        typed = {"content_type": content_type} if content_type else {}
        return {"id": key, "filename": name, "size": size, "url": url, "proxy_url": url} | typed | fields

    async def serve(self, request):
        key = request.match_info["key"]
        self.downloads.append(request.match_info["name"])
        if "Authorization" in request.headers:
            self._fake.violations.append("a token was sent to the file host")
        if key not in self._stored or request.query.get("hm") != f"signed-{key}":
            return web.Response(status=404, text="This content is no longer available.")
        data = self._stored[key]
        return web.Response(body=data) if isinstance(data, bytes) else data()
