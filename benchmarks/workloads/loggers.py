"""Writes valid HOBO, USGS RDB and ZRXP files. The same arguments give the same bytes."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks.workloads import START

_TIME = pl.col("time")


def _writer(
    head: str, layout: str, *values: str | pl.Expr, stored_a_row: int, block_rows: int
) -> Callable[[int, Path, int], int]:
    """`head` comes again before each block, with the block's number for `{site}`."""

    def write(rows: int, path: Path, seed: int) -> int:
        rng, lines = np.random.default_rng(seed), -(-rows // stored_a_row)
        with path.open("wb") as file:
            for site, first in enumerate(range(0, lines, block_rows), 10_000_000):
                index = np.arange(min(block_rows, lines - first))
                chunk = pl.DataFrame(
                    {
                        "index": index + 1,
                        "time": np.datetime64(START, "ms") + (index * 15).astype("timedelta64[m]"),
                        **{name: rng.uniform(10, 90, len(index)).round(2) for name in "abc"},
                    }
                ).with_columns(site=site)
                file.write(head.format(site=site).encode())
                texts = chunk.select(pl.format(layout, *values))
                texts.write_csv(file, include_header=False, quote_style="never")
        return lines * stored_a_row

    return write


FORMATS: dict[str, tuple[str, Callable[[int, Path, int], int]]] = {
    "HOBO": (
        "hobo.csv",
        _writer(
            '"Plot Title: Shed"\n"#","Date Time, GMT-05:00","Temp, °F (LGR S/N: 1)",'
            '"RH, % (LGR S/N: 1)","DewPt, °F (LGR S/N: 1)","Stopped (LGR S/N: 1)"\n',
            "{},{},{},{},{},",
            *("index", _TIME.dt.strftime("%m/%d/%y %I:%M:%S %p"), "a", "b", "c"),
            stored_a_row=3,
            block_rows=1_000_000,
        ),
    ),
    "USGS-RDB": (
        "usgs.txt",
        _writer(
            "# Data provided for site {site}\n"
            "#    {site}  00060  Discharge, cubic feet per second\n"
            "#    {site}  00065  Gage height, feet\n"
            "agency_cd\tsite_no\tdatetime\ttz_cd\t{site}_00060\t{site}_00060_cd"
            "\t{site}_00065\t{site}_00065_cd\n5s\t15s\t20d\t6s\t14n\t10s\t14n\t10s\n",
            "USGS\t{}\t{}\tEST\t{}\tA\t{}\tP",
            *("site", _TIME.dt.strftime("%Y-%m-%d %H:%M"), "a", "b"),
            stored_a_row=2,
            block_rows=3000,
        ),
    ),
    "ZRXP": (
        "export.zrx",
        _writer(
            "#ZRXPVERSION2300.100|*|\n#SANR{site}|*|CNAMEW|*|CUNITcm|*|\n"
            "#TZUTC+1|*|RINVAL-777|*|\n#LAYOUT(timestamp,value,status)|*|\n",
            "{} {} 200",
            *(_TIME.dt.strftime("%Y%m%d%H%M%S"), "a"),
            stored_a_row=1,
            block_rows=3000,
        ),
    ),
}
