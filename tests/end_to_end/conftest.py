import pytest

from benchmarks import workloads
from tests.end_to_end.processes import Installation

LARGE_LINES = 400_000


@pytest.fixture(scope="session")
def large_track(tmp_path_factory):
    """The bytes of a file that takes long enough to be interrupted, and its number of states."""
    path = tmp_path_factory.mktemp("large") / "large.rep"
    workloads.write("track", LARGE_LINES, path, 1)
    return path.read_bytes(), LARGE_LINES


@pytest.fixture
def site(tmp_path, db_target):
    with Installation(tmp_path / "home", db_target) as installation:
        yield installation


@pytest.fixture
def local(tmp_path):
    """For what does not depend on the store."""
    with Installation(tmp_path / "home", str(tmp_path / "home/forebay.db")) as installation:
        yield installation
