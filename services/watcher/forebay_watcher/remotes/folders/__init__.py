"""Folders on FTP, SFTP and S3 servers.

Not through fsspec: its FTPS checks no certificate, and it reads a listing whole, however long.
"""

from forebay.errors import how_to_install
from forebay.fetching.model import Source
from forebay_watcher.remotes.remote import FetchError, Remote

PATIENCE_SECONDS = 10

_EXTRAS = {"paramiko": "sftp", "botocore": "s3"}


def open_folder(source: Source, patience: float = PATIENCE_SECONDS) -> Remote:
    """A file that may be new must stay as it is for `patience` seconds before it is read."""
    from forebay_watcher.remotes.folders.tree import Tree

    if "*" in source.address:
        raise FetchError('Give the folder as the url, and the pattern as include = ["*.csv"].')
    try:
        if source.scheme == "s3":
            from forebay_watcher.remotes.folders.s3 import Bucket

            return Bucket(source)
        if source.scheme == "sftp":
            from forebay_watcher.remotes.folders.sftp import SftpServer

            return Tree(source, SftpServer(source), patience)
    except ImportError as missing:
        if (library := (missing.name or "").partition(".")[0]) not in _EXTRAS:
            raise
        raise FetchError(
            f"{source.scheme.upper()} sources need {library}. {how_to_install(_EXTRAS[library])}"
        ) from None
    from forebay_watcher.remotes.folders.ftp import FtpServer

    return Tree(source, FtpServer(source), patience)
