"""Worker processes that outlive a test, since starting one costs more than most tests do.

They are those of real pools, which live in an event loop of their own. So one process serves
hundreds of homes, and whatever it wrongly kept from one file would fail a later test.
"""

import asyncio
import contextlib
import os
import threading

import polars  # noqa: F401 (it sets a variable, which would seem a test's doing)

from forebay.errors import SetupError
from forebay.plugins import sources_in
from forebay.processes.pool import Pool

MOST_POOLS = 6
_initialise, _call = Pool.__init__, Pool.call


def _environment():
    return {name: value for name, value in os.environ.items() if not name.startswith("PYTEST_")}


def _plugin_code(function, request):
    """Homes share a process only if this is equal. With None, they never do."""
    try:
        sources = sources_in(request.plugins)
    except (AttributeError, SetupError):
        return None
    # Files that a plug-in imports stay imported, and a fetch has a new process outside tests too.
    if len(sources) > 1 or (sources and function not in ("parse", "check_locally")):
        return None
    return b"".join(source.path.read_bytes() for source in sources)


class WarmWorkers:
    def __init__(self):
        #: The one that was used last is last.
        self._pools = {}
        self._environment = _environment()
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        self._thread.start()

    def lend(self, monkeypatch):
        """Pools made from now on pass their calls to the lasting ones, where they may."""
        self.retire(keep=MOST_POOLS if _environment() == self._environment else 0)
        self._environment = _environment()
        made_with, with_plugin = {}, {}

        def initialise(pool, *arguments, **options):
            _initialise(pool, *arguments, **options)
            made_with[pool] = arguments, options

        def serving(pool, function, request):
            # A process keeps the variables that it started with.
            if pool not in made_with or _environment() != self._environment:
                return pool
            if (code := _plugin_code(function, request)) is None:
                return pool
            twin = self._lasting(code, *made_with[pool])
            # A plug-in that a test edits must meet the process that knew it before.
            return with_plugin.setdefault(pool, twin) if code else with_plugin.get(pool, twin)

        async def call(pool, function, request, *rest, **options):
            chosen = serving(pool, function, request)
            work = _call(chosen, function, request, *rest, **options)
            return await (work if chosen is pool else self._await(work))

        async def stay_cold(pool):
            pass

        monkeypatch.setattr(Pool, "__init__", initialise)
        monkeypatch.setattr(Pool, "call", call)
        monkeypatch.setattr(Pool, "warm_up", stay_cold)
        # These are for a command that has a process to itself.
        monkeypatch.setattr("forebay.processes.spawning.started_early", contextlib.nullcontext)
        monkeypatch.setattr("forebay.quick_start.start_quickly", lambda: None)

    def retire(self, keep=0):
        while len(self._pools) > keep:
            pool = self._pools.pop(next(iter(self._pools)))
            asyncio.run_coroutine_threadsafe(pool.aclose(), self._loop).result()

    def close(self):
        self.retire()
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    def _lasting(self, code, arguments, options):
        key = code, repr((arguments, options))
        if not (pool := self._pools.pop(key, None)):
            _initialise(pool := Pool.__new__(Pool), *arguments, **options)
        self._pools[key] = pool
        return pool

    async def _await(self, work):
        """Like a call in the caller's own loop, a cancelled one ends only once its process has."""
        cancelled = asyncio.Event()

        async def until_cancelled():
            working = asyncio.create_task(work)
            watching = asyncio.create_task(cancelled.wait())
            await asyncio.wait([working, watching], return_when=asyncio.FIRST_COMPLETED)
            working.cancel()
            watching.cancel()
            await asyncio.gather(working, watching, return_exceptions=True)
            return working

        ended = asyncio.wrap_future(asyncio.run_coroutine_threadsafe(until_cancelled(), self._loop))
        try:
            return (await asyncio.shield(ended)).result()
        except asyncio.CancelledError:
            self._loop.call_soon_threadsafe(cancelled.set)
            await ended
            raise
