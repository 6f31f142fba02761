"""The files that people send, and the links from which a bot fetches them."""

from aiohttp import web

from .errors import bad_request

MAX_DOWNLOAD_BYTES = 20 * 2**20


class Files:
    """A fault on the method "download" strikes a link. With a `location`, it redirects."""

    def __init__(self, telegram):
        self.downloads = []  # the bytes of each that was served
        self._telegram = telegram
        self._content, self._linked = {}, {}

    def add(self, content, *, sized=True, **fields):
        """Return the API's object for a new file. Telegram need not state its size."""
        file_id = f"file-{len(self._content)}"
        self._content[file_id] = content
        size = {"file_size": len(content)} if sized else {}
        return {"file_id": file_id, "file_unique_id": file_id} | size | fields

    def photo(self, content):
        return [self.add(b"thumbnail", width=90, height=60), self.add(content, width=1280, height=853)]

    def get_file(self, file_id):
        if file_id not in self._content:
            raise bad_request("invalid file_id")
        if len(self._content[file_id]) > MAX_DOWNLOAD_BYTES:
            raise bad_request("file is too big")
        path = f"documents/{file_id}"
        self._linked[path] = self._content[file_id]
        return {"file_id": file_id, "file_unique_id": file_id, "file_path": path}

    async def serve(self, request):
        content = self._linked.get(request.match_info["path"])
        if request.match_info["token"] != self._telegram.token or content is None:
            raise web.HTTPNotFound
        if fault := self._telegram.faults.take("download", None):
            if fault.drop:
                request.transport.abort()
                return web.Response()
            body = fault.error.to_json()
            return web.json_response(body, status=fault.error.code, headers=body.get("parameters"))
        self.downloads.append(content)
        return web.Response(body=content)
