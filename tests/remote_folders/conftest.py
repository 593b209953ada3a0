import json
import socket

import pytest
import trustme

from forebay.fetching.period import ALL_TIME
from forebay_watcher.remotes import transfer
from forebay_watcher.sources.fetching import fetch_source
from forebay_watcher.sources.order import Order
from tests.harness import embedded, in_background
from tests.servers.folder import HOST
from tests.servers.ftp import FtpServer
from tests.servers.s3 import S3Server
from tests.servers.sftp import SftpServer


@pytest.fixture(autouse=True)
def isolated(monkeypatch):
    monkeypatch.setattr(transfer, "RETRY_PAUSES", (0, 0))
    monkeypatch.setattr("forebay_watcher.remotes.folders.host_keys.USUAL_FILES", ())
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")


@pytest.fixture(scope="session")
def certificates(tmp_path_factory):
    folder, authority = tmp_path_factory.mktemp("certificates"), trustme.CA()
    authority.cert_pem.write_to_path(folder / "ca.pem")
    for host in (HOST, "other.example"):
        issued = authority.issue_cert(host)
        issued.private_key_and_cert_chain_pem.write_to_path(folder / f"{host}.pem")
    return folder


@pytest.fixture
def server(request, tmp_path, certificates):
    root, pem = tmp_path / "server", certificates / f"{HOST}.pem"
    start = {
        "ftp": lambda: FtpServer(root),
        "ftp-list": lambda: FtpServer(root, without=["MLSD", "MLST"]),
        "ftp-bare": lambda: FtpServer(root, without=["MLSD", "MLST", "SIZE", "MDTM", "FEAT"]),
        "ftps": lambda: FtpServer(root, certificate=pem),
        "ftps-other": lambda: FtpServer(root, certificate=certificates / "other.example.pem"),
        "sftp": lambda: SftpServer(root),
        "s3": S3Server,
        "s3-tls": lambda: S3Server(certificate=pem),
    }
    with start[request.param]() as running:
        if request.param in ("ftps", "ftps-other", "s3-tls"):
            running.keys["ca_file"] = str(certificates / "ca.pem")
        yield running


class Feed:
    """A source for the server's folder, in a home where jobs are made but not worked on."""

    def __init__(self, forebay):
        self.forebay = forebay
        self.outcome = None

    async def fetch(self, force=False, **keys):
        """The names of the files that became jobs."""
        [source] = self.forebay.settings.sources
        order = Order(source.model_copy(update=keys), ALL_TIME, force)
        before = len(await self.forebay.jobs())
        self.outcome = await fetch_source(self.forebay.runtime, order)
        return sorted(job.file for job in (await self.forebay.jobs())[before:])

    @property
    def error(self):
        return self.outcome.error


@pytest.fixture
def home(tmp_path, server):
    (tmp_path / "home").mkdir()
    keys = [f"{key} = {json.dumps(value)}" for key, value in server.keys.items()]
    lines = ["patience_seconds = 0.01", "[[sources]]", 'name = "far"', *keys]
    (tmp_path / "home" / "forebay.toml").write_text("\n".join(lines))
    return tmp_path / "home"


@pytest.fixture
async def feed(home):
    async with in_background(embedded(home, working=False)) as forebay:
        yield Feed(forebay)


@pytest.fixture
def silent_port():
    with socket.create_server((HOST, 0)) as listener:
        yield listener.getsockname()[1]
