import os

from tests.harness import embedded, track


async def test_other_users_of_the_machine_can_read_nothing_that_forebay_makes(tmp_path):
    (made_by_hand := tmp_path / "shared").mkdir(0o755)
    before = os.umask(0o022)
    try:
        async with embedded(tmp_path / "new", working=False), embedded(made_by_hand) as forebay:
            await forebay.ingest("a.rep", track((0, "deep")))
            made = [tmp_path / "new", *made_by_hand.iterdir()]
            assert {"forebay.db", "forebay.db-wal", "blobs", "reports"} <= {p.name for p in made}
            assert [path.name for path in made if path.stat().st_mode & 0o077] == []
    finally:
        os.umask(before)
