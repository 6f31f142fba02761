"""The files that people upload, and Slack's file host."""

import asyncio

from aiohttp import web


class Files:
    def __init__(self, slack):
        self.slack = slack
        self.objects, self._contents = {}, {}
        self.downloads = []  # the id in each request
        self.redirects = {}  # by id, the address that the host sends a request on to
        self.gate = asyncio.Event()  # clear it to keep downloads waiting
        self.gate.set()

    def add(self, user, name, content, mimetype, fields):
        file_id = f"F0UP{len(self.objects)}"
        url = f"{self.slack.url}/files-pri/{file_id}"
        file = {"id": file_id, "user": user, "name": name, "title": name, "mimetype": mimetype, "size": len(content)}
        file |= {"mode": "hosted", "file_access": "visible", "url_private": url, "url_private_download": url}
        self.objects[file_id], self._contents[file_id] = file | fields, content
        return self.objects[file_id]

    async def serve(self, request):
        self.downloads.append(file_id := request.match_info["id"])
        await self.gate.wait()
        if file_id in self.redirects:
            raise web.HTTPFound(self.redirects[file_id])
        is_bot = request.headers.get("Authorization") == f"Bearer {self.slack.bot_token}"
        if not is_bot or "files:read" not in self.slack.scopes:
            return web.Response(text="<!DOCTYPE html><title>Sign in | Slack</title>", content_type="text/html")
        if file_id not in self._contents:
            raise web.HTTPNotFound
        headers = {"Content-Type": self.objects[file_id]["mimetype"], "Content-Disposition": "attachment"}
        return web.Response(body=self._contents[file_id], headers=headers)
