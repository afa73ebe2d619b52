"""The host's HTTP routes."""

import asyncio
import codecs
import os
import re
import time
from collections.abc import Callable
from typing import Any
from urllib.parse import unquote

import msgspec
from aiohttp import web

from orbit import __version__
from orbit.errors import OrbitError
from orbit.records.journals import Entry
from orbit.records.rosters import Worktree
from orbit.wave.broker import fields, members, protocol, views
from orbit.wave.broker.fields import Refusal
from orbit.wave.broker.looks import from_now_on
from orbit.wave.broker.publish import publishing
from orbit.wave.host import guard
from orbit.wave.host.hub import Hub

MAX_WATCHED = 100
_METHODS = {"publish": "POST", "watch": "POST", "status": "GET", "log": "GET", "messages": "GET"}


class Routes:
    def __init__(self, hub: Hub) -> None:
        self._hub = hub

    async def handle(self, request: web.BaseRequest) -> web.StreamResponse:
        try:
            route = guard.route_of(request, self._hub.receipt)
            if route == "publish" and request.method == "POST":
                authority = guard.has_authority(request, self._hub.receipt)
                document = await _document(request)
                await self._hub.publish(protocol.admit(document, authority, msgspec.json.encode))
                return web.Response(status=202)
            return await self._other(request, route)
        except Refusal as refusal:
            return web.json_response(refusal.body, status=refusal.status)
        except OrbitError as error:
            self._hub.complain("journal", error)
            return web.json_response({"error": str(error)}, status=503)

    async def _other(self, request: web.BaseRequest, route: str) -> web.StreamResponse:
        name, slash, inbox = route.partition("/")
        if name not in _METHODS or (not inbox or "/" in inbox if name == "messages" else slash):
            raise Refusal("no such route", 404)
        if request.method != _METHODS[name]:
            error = {"error": f"/{name} takes {_METHODS[name]}"}
            return web.json_response(error, status=405, headers={"Allow": _METHODS[name]})
        if name == "watch":
            await self._watch(await _document(request))
            return web.Response(status=202)
        if name == "status":
            return self._status()
        if name == "log":
            return await self._log(request)
        return await self._messages(request, unquote(inbox))

    def _status(self) -> web.Response:
        host = {
            "git_paw": True,
            "version": __version__,
            "uptime_seconds": int(time.monotonic() - self._hub.started),
            "repo_root": self._hub.receipt.repo_path,
        }
        return web.json_response(host | views.status(self._hub.journal, time.time()))

    async def _watch(self, document: Any) -> None:
        name = fields.agent_id("agent_id", fields.table("the body", document).get("agent_id"))
        path = fields.prose("worktree_path", document.get("worktree_path"))
        cli = (fields.optional("cli", document.get("cli")) or "").strip()
        spec_id = fields.optional("spec_id", document.get("spec_id"))
        if spec_id and not re.fullmatch(r"[A-Za-z0-9._/-]{1,128}", spec_id):
            raise Refusal("spec_id must be at most 128 letters, digits and `._/-`")
        if len(path) > 4096 or len(cli) > 200 or not (path + cli).isprintable():
            raise Refusal("worktree_path and cli must be printable, and of a sane length")
        path = os.path.realpath(os.path.join(self._hub.receipt.repo_path, path))
        worktree = await asyncio.to_thread(from_now_on, Worktree(path, cli, spec_id), time.time())
        with publishing(self._hub.journal) as transaction:
            known = transaction.state.worktrees
            # What the launch said about an agent is not for another agent to change.
            if any(one.path == path for one in known.values()) or (
                name in known and known[name].branch
            ):
                return
            if len(known) >= MAX_WATCHED:
                raise Refusal(f"a host watches at most {MAX_WATCHED} worktrees")
            members.enrol(transaction, name, worktree)

    async def _log(self, request: web.BaseRequest) -> web.StreamResponse:
        hub = self._hub
        since, wait = _number(request, "since"), _number(request, "wait")
        deadline = time.monotonic() + min(wait, protocol.MAX_WAIT_SECONDS)
        while hub.journal.last_seq() <= since and (left := deadline - time.monotonic()) > 0:
            if hub.closing.is_set():
                break
            await hub.news(0, left)
        if tail := _number(request, "tail"):
            since = max(since, hub.journal.last_seq() - tail)
        return await self._list(request, "entries", since, None, lambda entry: entry.wire)

    async def _messages(self, request: web.BaseRequest, inbox: str) -> web.StreamResponse:
        if not re.fullmatch(r"[a-z0-9_-]+", inbox):
            raise Refusal("invalid agent_id", value=inbox, detail="use a-z, 0-9, `_` and `-`")
        since = _number(request, "since")
        return await self._list(request, "messages", since, inbox, lambda entry: entry.text)

    async def _list(
        self,
        request: web.BaseRequest,
        key: str,
        since: int,
        inbox: str | None,
        show: Callable[[Entry], str],
    ) -> web.StreamResponse:
        """Send entries as they are read, so that a long log never sits in memory whole."""
        journal = self._hub.journal
        epoch = journal.read().clock.epoch
        if since >= journal.last_seq():
            return web.json_response({key: [], "last_seq": since, "epoch": epoch})
        response = web.StreamResponse(headers={"Content-Type": "application/json; charset=utf-8"})
        await response.prepare(request)
        await response.write(f'{{"{key}":['.encode())
        comma = ""
        for page in journal.pages(since, inbox):
            await response.write((comma + ",".join(map(show, page))).encode())
            comma, since = ",", page[-1].seq
            # A reader that keeps up would otherwise hold up every publisher.
            await asyncio.sleep(0)
        await response.write_eof(f'],"last_seq":{since},"epoch":{epoch}}}'.encode())
        return response


def _number(request: web.BaseRequest, name: str) -> int:
    text = request.query.get(name, "0")
    if not re.fullmatch(r"[0-9]{1,20}", text):
        raise Refusal(f"{name} must be a whole number, 0 or more")
    return int(text)


async def _document(request: web.BaseRequest) -> Any:
    if not request.headers.get("Content-Type", "").lower().startswith("application/json"):
        raise Refusal("Content-Type must be application/json", 415)
    if (request.content_length or 0) > protocol.MAX_BYTES:
        raise Refusal(protocol.TOO_LARGE, 413)
    # curl waits a second for this before it sends a large body.
    if request.headers.get("Expect", "").lower() == "100-continue" and request.transport:
        request.transport.write(b"HTTP/1.1 100 Continue\r\n\r\n")
    stream = request.content
    chunks = [stream.read_nowait()]
    while stream.total_bytes <= protocol.MAX_BYTES:
        if stream.at_eof():
            return _decode(b"".join(chunks))
        chunks.append(await stream.readany())
    raise Refusal(protocol.TOO_LARGE, 413)


def _decode(body: bytes) -> Any:
    try:
        return msgspec.json.decode(body.removeprefix(codecs.BOM_UTF8))
    except RecursionError:
        raise Refusal("the body is nested too deeply") from None
    except (msgspec.DecodeError, ValueError) as error:
        raise Refusal(f"the body is not JSON: {error}" if body else "the body is empty") from None
