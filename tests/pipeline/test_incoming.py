"""Where a job's batches end makes no difference to the writer."""

import polars as pl

from forebay.batches import write_batches
from forebay.blobs import Blobs
from forebay.manifest import Manifest
from forebay.records import NAME, TIME
from forebay_writer.incoming import Incoming

ROWS = pl.DataFrame(
    {
        "line": pl.Series([1, 2, 2, 2, 3, 5, 6], dtype=pl.Int32),
        "time": pl.Series(range(7)).cast(TIME),
        "platform": pl.Series(list("ABABABA"), dtype=NAME),
        "speed_m_s": [1.0, None, 2.0, 3.0, None, 4.0, 5.0],
    }
)


def incoming(folder, rows, batch_rows):
    blobs = Blobs(folder)
    blobs.batch("job").mkdir(parents=True, exist_ok=True)
    parts = (write_batches(blobs, "job", "states", "REP", p) for p in rows.iter_slices(batch_rows))
    return Incoming(blobs, Manifest(settings={}, batches=[batch for (batch,) in parts]))


def test_a_grown_file_has_the_digests_and_the_rest_of_each_earlier_version(tmp_path):
    grown = incoming(tmp_path, ROWS, batch_rows=2)
    digests = set()
    for line in (5, 1, 6, 2, 3):
        earlier = incoming(tmp_path, ROWS.filter(pl.col("line") <= line), 10).contents()
        assert grown.digests_up_to(line) == (earlier.digest, earlier.digest_before_last)
        rest = [number for rows in grown.frames("states", line) for number in rows["line"]]
        assert rest == [number for number in ROWS["line"] if number > line]
        digests.add(earlier.digest)
    assert len(digests) == 5
