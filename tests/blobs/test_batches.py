import polars as pl
import pytest

from forebay.batches import LARGE_BYTES, read_frame, write_frame
from forebay.blobs import Blobs


@pytest.mark.parametrize("height", [0, 3, LARGE_BYTES // 30])
def test_a_frame_comes_back_as_it_was_and_outlives_its_file(tmp_path, height):
    blobs, number = Blobs(tmp_path), pl.int_range(height)
    blobs.batch("job").mkdir(parents=True)
    rows = pl.select(
        number=number,
        time=number.cast(pl.Datetime("us", "UTC")),
        name=(number % 3).cast(pl.String).cast(pl.Categorical),
        text=pl.when(number % 5 > 0).then(pl.format("{} is no short text", number)),
    )
    name = write_frame(blobs, "job", rows)
    read = read_frame(blobs, name)
    blobs.batch(name).unlink()
    assert read.schema == rows.schema
    assert read.equals(rows)
