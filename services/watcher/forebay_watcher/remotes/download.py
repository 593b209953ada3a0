"""Opens the remote of a source, and downloads one address for code that has no event loop."""

import contextlib
from collections.abc import Callable, Mapping
from pathlib import Path

from forebay.drafts import draft_of
from forebay.errors import UsageError
from forebay.fetching.model import FOLDER_SCHEMES, UNKNOWN_SCHEME, Source
from forebay_watcher.remotes.folders import PATIENCE_SECONDS, open_folder
from forebay_watcher.remotes.remote import FetchError, Remote
from forebay_watcher.remotes.transfer import Seen, Transfer


def open_remote(source: Source, patience: float = PATIENCE_SECONDS) -> Remote:
    if source.is_address:
        from forebay_watcher.remotes.http import HttpRemote

        return HttpRemote(source)
    if source.scheme in FOLDER_SCHEMES:
        return open_folder(source, patience)
    raise FetchError(UNKNOWN_SCHEME)


def download_if_changed(
    url: str,
    path: Path,
    *,
    max_bytes: int,
    headers: Mapping[str, str] | None = None,
    seen: Seen | None = None,
    force: bool = False,
    source: Source | None = None,
    on_life: Callable[[], None] = lambda: None,
) -> Seen:
    """What is at `path` afterwards. It has changed if its `sha256` is not that of `seen`.

    `source` gives time-outs, trust and credentials. A `FetchError` holds none of the last, and
    leaves `path` as it was.
    """
    source = source or Source(name="download")
    source = source.model_copy(
        update={"url": url, "headers": {**source.headers, **(headers or {})}}
    )
    if force or not (seen and path.is_file() and path.stat().st_size == seen.size):
        seen = None
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        hidden = source.secrets().hidden
    except UsageError as problem:
        raise FetchError(str(problem)) from None
    try:
        with contextlib.closing(open_remote(source)) as remote, draft_of(path) as draft:
            transfer = Transfer(source, remote, max_bytes, on_life)
            files = transfer.retried(lambda: list(remote.files(lambda _: False, lambda _: None)))
            if len(files) != 1:
                raise FetchError("The address is not that of one file.")
            now = transfer.download(files[0], seen.stamp if seen else None, draft)
            if now:
                draft.replace(path)
    except FetchError as problem:
        raise FetchError(hidden(f"{source.address}: {problem}")) from None
    result = now or seen
    assert result
    return result
