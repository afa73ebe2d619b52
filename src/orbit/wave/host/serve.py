"""Run a host from binding its port to flushing its log."""

import asyncio
import errno
import gc
import logging
import os
import signal
import socket
import time
from collections.abc import Awaitable, Callable

from aiohttp import web

from orbit.errors import OrbitError
from orbit.files import stamp
from orbit.records import waves
from orbit.records.waves import Receipt
from orbit.wave.broker import learnings, members, notebook
from orbit.wave.broker.publish import open_journal, publishing
from orbit.wave.broker.truth import own_settings
from orbit.wave.config.settings import WaveConfig
from orbit.wave.host.courier import Courier
from orbit.wave.host.hub import Hub, say
from orbit.wave.host.logfile import flush_log
from orbit.wave.host.observer import Observer
from orbit.wave.host.routes import Routes
from orbit.wave.host.watcher import Watcher
from orbit.wave.lifeline import Lifeline

TICK_SECONDS = 1
LOG_SECONDS = 5


def serve(receipt: Receipt, config: WaveConfig, lifeline: Lifeline) -> None:
    with open_journal(receipt) as journal, _bind(receipt) as listener:
        members.follow(receipt, config)
        with journal.writing() as state:
            if state.clock.resting:
                # Time spent paused or stopped counts against nobody.
                state.clock = state.clock._replace(resting=False, progress_at=time.time())
                for name, worktree in list(state.worktrees.items()):
                    state.worktrees[name] = worktree._replace(moved_at=time.time())

        async def main() -> None:
            await _Host(Hub(receipt, config, journal), lifeline).run(listener)

        asyncio.run(main())


def _bind(receipt: Receipt) -> socket.socket:
    address = (receipt.broker_bind, receipt.broker_port)
    family = socket.AF_INET6 if ":" in receipt.broker_bind else socket.AF_INET
    try:
        return socket.create_server(address, family=family, backlog=1024)
    except OSError as error:
        remedy = "; stop what holds it, or set [broker] port" * (error.errno == errno.EADDRINUSE)
        cause = os.strerror(error.errno or errno.EINVAL)
        raise OrbitError(f"the broker cannot bind port {address[1]}: {cause}{remedy}") from None


class _Discreet(logging.Handler):
    """aiohttp quotes a malformed request, secret and all. Only the kind of fault is shown."""

    def __init__(self, hub: Hub) -> None:
        super().__init__(logging.ERROR)
        self._hub = hub

    def emit(self, record: logging.LogRecord) -> None:
        fault = record.exc_info[1] if record.exc_info else None
        if not isinstance(fault, ConnectionError):
            self._hub.complain("a request failed", type(fault).__name__)


class _Host:
    def __init__(self, hub: Hub, lifeline: Lifeline) -> None:
        self._hub, self._lifeline = hub, lifeline
        self._learnings = notebook.Writer(hub.receipt.repo_path)
        self._receipt_stamp: object = None
        self._settings = own_settings()
        self._observer = Observer(hub, self._settings)

    async def run(self, listener: socket.socket) -> None:
        hub = self._hub
        for number in (signal.SIGHUP, signal.SIGTERM):
            asyncio.get_running_loop().add_signal_handler(number, hub.close)
        logger = logging.Logger("host")
        logger.addHandler(_Discreet(hub))
        server = web.Server(
            Routes(hub).handle,
            logger=logger,
            access_log=None,
            auto_decompress=False,
            handler_cancellation=True,
        )
        runner = web.ServerRunner(server, shutdown_timeout=0.5)
        await runner.setup()
        await web.SockSite(runner, listener, backlog=1024).start()
        say(f"broker for {hub.receipt.session_name} listening on port {hub.receipt.broker_port}")
        # What is loaded by now stays for good, and need not be searched for garbage again.
        gc.freeze()
        flush_seconds = max(1, hub.config.supervisor.learnings_config.flush_interval_seconds)
        try:
            async with asyncio.TaskGroup() as group:
                jobs = (
                    Watcher(hub).run(),
                    self._observer.run(),
                    Courier(hub, self._settings).run(),
                    self._every(TICK_SECONDS, self._tick),
                    self._every(LOG_SECONDS, self._flush_log),
                    self._every(flush_seconds, self._flush_learnings),
                )
                tasks = [group.create_task(job) for job in jobs]
                await hub.closing.wait()
                for task in tasks:
                    task.cancel()
        finally:
            await runner.cleanup()
            for step in (self._sign_off, self._flush_learnings, self._flush_log):
                await self._attempt(step)

    async def _every(self, seconds: float, job: Callable[[], Awaitable[None]]) -> None:
        while True:
            await asyncio.sleep(seconds)
            await self._attempt(job)

    async def _attempt(self, job: Callable[[], Awaitable[None]]) -> None:
        """A full disk or a damaged file stops one job for now, not the host."""
        try:
            await job()
        except (OrbitError, OSError) as error:
            self._hub.complain(job.__name__.strip("_").replace("_", " "), error)

    async def _tick(self) -> None:
        hub = self._hub
        if self._lifeline.is_cut():
            return hub.close()
        if hub.journal.read().clock.review_is_due(time.time()):
            with publishing(hub.journal) as transaction:
                transaction.review_if_due()
        await self._follow_receipt()

    async def _follow_receipt(self) -> None:
        hub = self._hub
        current = stamp(waves.receipt_path(hub.receipt.session_name))
        if current and current == self._receipt_stamp:
            return
        receipt = waves.load(hub.receipt.session_name)
        if not receipt or receipt.broker_url != hub.receipt.broker_url:
            say("the wave is gone")
            return hub.close()
        before, hub.receipt = hub.receipt, receipt
        if _cast(receipt) != _cast(before):
            await asyncio.to_thread(members.follow, receipt, hub.config)
        self._receipt_stamp = current
        self._observer.wake()
        hub.announce()

    async def _sign_off(self) -> None:
        with publishing(self._hub.journal) as transaction:
            transaction.learn(learnings.unfinished(transaction.state, transaction.now))
            transaction.state.clock = transaction.state.clock._replace(resting=True)

    async def _flush_log(self) -> None:
        flush_log(self._hub.journal, self._hub.receipt.broker_log_path)

    async def _flush_learnings(self) -> None:
        self._learnings.flush(self._hub.journal)


def _cast(receipt: Receipt) -> object:
    """What the journal takes from a receipt."""
    return receipt.mode, [(m.agent_id, m.worktree_path, m.cli) for m in receipt.worktrees]
