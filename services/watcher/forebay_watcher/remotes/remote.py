"""What a kind of remote implements. Its methods block, and are called one at a time."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from dataclasses import dataclass

from forebay.jobs import printable

Write = Callable[[bytes], None]


class FetchError(Exception):
    """Ends the fetch, and trying again at once would not help: a refused login, say."""


class PassingError(FetchError):
    """Such as a cut connection. The call is made again, a few times, so reconnect then."""


class FileFetchError(FetchError):
    """About one file. The others go on."""


class UnfinishedError(FileFetchError):
    """The file is still being written. It is left for the next fetch, and that is no error."""


@dataclass(frozen=True)
class RemoteFile:
    #: Within the source's folder, with slashes.
    path: str
    #: Changes whenever the content does. None if unknown, or too young to trust.
    stamp: str | None = None
    size: int | None = None
    #: In seconds since 1970. Older files become jobs first.
    modified: float = 0

    @property
    def shown(self) -> str:
        """The path may be no valid text, as on a disk."""
        return printable(self.path)


@dataclass(frozen=True)
class Downloaded:
    #: Of what was written. With None, the next fetch downloads the file again and compares it.
    stamp: str | None
    #: Only where the server knows better than the path.
    name: str | None = None
    #: Only the end of the connection ended it, which a cut would do too.
    may_be_cut: bool = False


class Remote(ABC):
    """Made for one fetch, without connecting yet."""

    @abstractmethod
    def files(
        self, is_excluded: Callable[[str], bool], on_error: Callable[[str], None]
    ) -> Iterable[RemoteFile]:
        """All, at any depth, but for excluded paths. `on_error` is told of unreadable folders."""

    @abstractmethod
    def download(self, file: RemoteFile, seen: str | None, write: Write) -> Downloaded | None:
        """Pass all its bytes to `write` as they come, or raise. `write` may raise too.

        None if the server says that the stamp `seen` still holds. A remote that lists stamps can
        ignore it, since it is not asked for a file whose listed stamp was seen.
        """

    @abstractmethod
    def close(self) -> None: ...
