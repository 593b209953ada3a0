"""Runs a Source plug-in's `fetch` and takes snapshots. This is what a worker process does."""

import contextlib
import io
import threading
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from pathlib import Path, PurePosixPath
from typing import Any
from urllib.parse import urlsplit

from forebay.blobs import Blobs, Snapshot
from forebay.errors import FileError, SetupError, UsageError
from forebay.fetching.concealing import output_without
from forebay.fetching.model import Source as Entry
from forebay.graphs.release import GraphInput
from forebay.processes import whereabouts
from forebay.processes.child import described
from forebay.processes.source_requests import TRIAL_SUFFIX, Listing
from forebay.sdk.graphs.credentials import published, secrets_in
from forebay.sdk.graphs.making import recipe_of, running, source_named
from forebay.sdk.graphs.source import Source
from forebay.sdk.graphs.surroundings import Surroundings
from forebay_watcher.remotes.download import download_if_changed
from forebay_watcher.remotes.remote import FetchError
from forebay_watcher.sources.digest import digest_of
from forebay_watcher.sources.plugin_request import Fetched, FetchRequest
from forebay_watcher.sources.raw_folder import RawFolder

GROWTH_SECONDS = 0.5
_NO_LOGIN: dict[str, Any] = {
    **dict.fromkeys(("username", "password", "password_variable")),
    **{"headers": {}, "header_variables": {}},
}


def fetch(request: FetchRequest, on_progress: Callable[[float], None]) -> Fetched:
    plugin = source_named(request.source.name, request.plugins)
    pulse, one_at_a_time = whereabouts.Pulse(on_progress), threading.Lock()

    def show_life() -> None:
        with one_at_a_time:
            pulse.beat(0)

    def rawdir_of(name: str) -> Path:
        (path := request.blobs / "raw" / name / "files").mkdir(parents=True, exist_ok=True)
        return path

    around = Surroundings(
        home=request.plugins[0].parent,
        rawdir_of=rawdir_of,
        settings=request.source.settings,
        username=request.source.username,
        password=request.source.secret(),
        show_life=show_life,
    )
    with running(plugin, around) as source:
        raw = RawFolder(rawdir_of(source.name), show_life)
        downloads = _Downloads(request, source, raw, show_life)
        around.download = downloads.get
        with raw.opened():
            recipe = recipe_of(source, request.plugins)
            try:
                with _alive_while_growing(raw, show_life), output_without(downloads.hidden):
                    source.fetch(request.force)
                source.graph.flush()
            except (FetchError, FileError, SetupError, UsageError) as problem:
                return Fetched(problem=downloads.hidden(str(problem)))
            except (Exception, SystemExit) as problem:
                return Fetched(problem=downloads.hidden(described(problem)))
            downloads.drop_unwanted()
            raw.note_all()
            return _result(request, source, raw, downloads.addresses, recipe, show_life)


class _Downloads:
    def __init__(
        self, request: FetchRequest, source: Source, raw: RawFolder, show_life: Callable[[], None]
    ) -> None:
        self._request, self._source, self._raw, self._show_life = request, source, raw, show_life
        self._entries = [entry for entry in source.files.values() if isinstance(entry, Mapping)]
        self._asked: dict[str, str] = {}
        #: The address to publish for each file.
        self.addresses = {
            str(entry.get("file")): published(entry) for entry in self._entries if entry.get("url")
        }

    def get(self, entry: Mapping[str, Any], is_forced: bool) -> None:
        name, raw, headers = str(PurePosixPath(entry["file"])), self._raw, entry.get("headers")
        self._entries.append(entry)
        if self._asked.setdefault(name, entry["url"]) != entry["url"]:
            raise UsageError(f"Two entries of files are both saved as {name}. Rename one.")
        asked = digest_of([entry["url"], headers])
        known = raw.whole[name] if raw.is_whole(name) and raw.whole[name].asked == asked else None
        seen = download_if_changed(
            entry["url"],
            raw.file(name),
            max_bytes=self._request.max_bytes,
            headers=headers,
            seen=known.seen if known else None,
            force=is_forced,
            source=self._settings_for(entry),
            on_life=self._show_life,
        )
        if not (known and raw.is_whole(name)):
            raw.note(name, seen, asked)
            raw.save()
        self.addresses[name] = published(entry)

    def drop_unwanted(self) -> None:
        """Earlier downloads that the source names no longer."""
        for name, known in self._raw.whole.items():
            if known.seen and name not in self.addresses and self._raw.is_whole(name):
                self._raw.file(name).unlink()

    def hidden(self, text: str) -> str:
        return self._request.source.secrets().hidden(secrets_in(self._entries).hidden(text))

    def _settings_for(self, entry: Mapping[str, Any]) -> Entry:
        """Where the files lie on several servers, only those that ask for it get the login."""
        settings = self._request.source
        servers = {urlsplit(one["url"])[:2] for one in self._entries if one.get("url")}
        if entry.get("login", len(servers) == 1):
            return settings
        return settings.model_copy(update=_NO_LOGIN)


@contextlib.contextmanager
def _alive_while_growing(raw: RawFolder, show_life: Callable[[], None]) -> Iterator[None]:
    """A fetch that writes files itself has not stalled."""
    ended = threading.Event()

    def watch() -> None:
        size = 0
        while not ended.wait(GROWTH_SECONDS):
            if size != (size := raw.size()):
                show_life()

    (thread := threading.Thread(target=watch)).start()
    try:
        yield
    finally:
        ended.set()
        thread.join()


def _result(
    request: FetchRequest,
    source: Source,
    raw: RawFolder,
    addresses: Mapping[str, str],
    recipe: str,
    show_life: Callable[[], None],
) -> Fetched:
    for name, known in raw.whole.items():
        if known.status[0] > request.max_bytes:
            return Fetched(problem=f"{name} has more than max_file_bytes, {request.max_bytes:,}.")
    listing = Listing(
        graph=source.name + TRIAL_SUFFIX * (request.limit is not None),
        limit=request.limit,
        version=str(version) if (version := source.data_release_version) else None,
        files=[
            GraphInput(file=name, url=addresses.get(name), retrieved_at=known.retrieved_at)
            for name, known in raw.whole.items()
        ],
        sha256={name: known.sha256 for name, known in raw.whole.items()},
    )
    signature = digest_of([listing.model_dump(exclude={"files"}), recipe, request.source.settings])
    if signature in request.known_signatures and not request.force:
        return Fetched(graph=listing.graph)
    blobs, companions = Blobs(request.blobs), dict[str, Snapshot]()
    with contextlib.ExitStack() as unless_whole:
        for name in raw.whole:
            with raw.file(name).open("rb") as file:
                companions[name] = blobs.snapshot(file)
            unless_whole.callback(blobs.discard, companions[name])
            show_life()
        own = blobs.snapshot(io.BytesIO(f"{listing.model_dump_json(indent=2)}\n".encode()))
        unless_whole.pop_all()
    snapshot = replace(own, companions=companions)
    return Fetched(graph=listing.graph, snapshot=snapshot, signature=signature)
