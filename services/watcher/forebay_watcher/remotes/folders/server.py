"""What FTP and SFTP servers have in common: an address, and folders of entries."""

from abc import ABC, abstractmethod
from collections.abc import Generator
from typing import Literal, NamedTuple
from urllib.parse import unquote, urlsplit

from forebay.fetching.model import Source
from forebay_watcher.remotes.remote import FetchError, PassingError

Kind = Literal["file", "folder", "other"]

#: Of times in whole seconds. FAT, which loggers use, counts them in twos.
SECONDS = 2


class Entry(NamedTuple):
    name: str
    kind: Kind
    size: int | None = None
    #: By the server's clock, which may be in any zone.
    modified: float | None = None
    #: Two writes within so many seconds may show the same time.
    resolution: int = SECONDS
    #: The same for two names of one folder, where the server tells.
    identity: str | None = None

    @property
    def stamp(self) -> str:
        return f"{self.size} {self.modified}"


class Server(ABC):
    """It connects when first asked, and again after `close`. It raises only `FetchError`s."""

    def __init__(self, source: Source, default_port: int) -> None:
        try:
            url = urlsplit(source.url or "")
            self.port = url.port or default_port
        except ValueError:
            raise FetchError("The url is not a valid address.") from None
        if not url.hostname:
            raise FetchError("The url names no host.")
        if url.query or url.fragment:
            raise FetchError("In the url, write ? as %3F and # as %23.")
        self.source = source
        self.host = url.hostname
        self.timeout = source.timeout.total_seconds()
        self.username = source.username or unquote(url.username or "")
        self.password = source.secret() or unquote(url.password or "")
        path = unquote(url.path or "/~", errors="surrogateescape").rstrip("/") or "/"
        #: Absolute, or from the folder of the login.
        self.root = f".{path[2:]}" if f"{path}/".startswith("/~/") else path

    @abstractmethod
    def entry(self, path: str) -> Entry:
        """Of what is there now, following a link. It has no name."""

    @abstractmethod
    def entries(self, folder: str) -> Generator[Entry]: ...

    @abstractmethod
    def blocks(self, path: str) -> Generator[bytes]: ...

    @abstractmethod
    def close(self) -> None: ...

    def root_entry(self) -> Entry:
        return self.entry(self.root)

    def broken(self, problem: Exception) -> PassingError:
        self.close()
        if isinstance(problem, TimeoutError):
            return PassingError("The server sent nothing within the timeout.")
        reason = str(problem).rstrip(".: ") or "the server closed it"
        return PassingError(f"The connection failed: {reason}.")


def as_bytes(path: str) -> bytes:
    return path.encode(errors="surrogateescape")


def as_text(name: bytes) -> str:
    return name.decode(errors="surrogateescape")
