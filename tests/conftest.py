"""Real servers, started when a test first needs them. A test that stops one starts it again."""

import contextlib
import gc
import os

import pytest
import pytest_asyncio

from deploy.throwaway.kafka import Kafka
from deploy.throwaway.postgres import Postgres
from deploy.throwaway.server import UnavailableError
from tests.harness import embedded, in_background
from tests.warm_workers import WarmWorkers

SLOW_FOLDERS = {"end_to_end", "bus", "api", "console", "pipeline", "watcher"}


def pytest_configure(config):
    # xdist would start with the files of most tests, which are the quickest, and end on one core.
    config.option.loadscopereorder = False


def pytest_collection_modifyitems(items):
    items.sort(key=lambda item: item.path.parent.name not in SLOW_FOLDERS)


def pytest_collection_finish():
    # Every full collection of garbage would walk all the libraries and thousands of tests.
    gc.freeze()


def created(kind):
    try:
        return kind.create()
    except UnavailableError as error:
        if os.environ.get("CI") == "true":
            pytest.fail(f"CI must not skip these tests: {error}", pytrace=False)
        pytest.skip(str(error))


@pytest.fixture(scope="session")
def postgres_server():
    with created(Postgres) as server:
        yield server


@pytest.fixture(scope="session")
def kafka_server():
    with created(Kafka) as server:
        yield server


@pytest.fixture
def postgres_url(postgres_server):
    """The URL of a new, empty database."""
    name = postgres_server.create_database()
    yield postgres_server.url_of(name)
    # An outage test that failed half-way must not take the later tests with it.
    postgres_server.start()
    postgres_server.drop_database(name)


@pytest.fixture(autouse=True)
def no_outside_settings(monkeypatch):
    for name in [name for name in os.environ if name.startswith("FOREBAY_")]:
        monkeypatch.delenv(name)


@pytest.fixture(scope="session")
def warm_workers():
    with contextlib.closing(WarmWorkers()) as workers:
        yield workers


@pytest.fixture
def own_workers(warm_workers):
    """For tests of the worker processes themselves: each pool starts its own, as outside tests."""
    warm_workers.retire()


@pytest.fixture(autouse=True)
def shared_workers(request, warm_workers):
    with pytest.MonkeyPatch.context() as patch:
        # A process that is already running would print past `capfd`.
        if not {"own_workers", "capfd"} & set(request.fixturenames):
            warm_workers.lend(patch)
        yield


@pytest.fixture(params=["sqlite", "postgres"])
def db_target(request, tmp_path):
    if request.param == "sqlite":
        return str(tmp_path / "home" / "forebay.db")
    return request.getfixturevalue("postgres_url")


@pytest.fixture(scope="module")
def home_files():
    """What the home of `running` holds, by relative path."""
    return {}


@pytest_asyncio.fixture(scope="module", loop_scope="module", params=["sqlite", "postgres"])
async def running(request, tmp_path_factory, home_files):
    """One for all tests of a module, since starting a parser takes longer than most of them."""
    url = None
    if request.param == "postgres":
        server = request.getfixturevalue("postgres_server")
        url = server.url_of(server.create_database())
    home = tmp_path_factory.mktemp("home")
    for name, text in home_files.items():
        (home / name).parent.mkdir(exist_ok=True)
        (home / name).write_text(text)
    async with in_background(embedded(home, url or str(home / "forebay.db"))) as forebay:
        yield forebay


@pytest.fixture
async def forebay(tmp_path, db_target):
    async with in_background(embedded(tmp_path / "home", db_target)) as running:
        yield running
