"""Writes valid files of the exported track formats. The same arguments give the same bytes."""

from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks.workloads import START

CHUNK_ROWS = 200_000
PLATFORMS = 10
# Days 1-28 exist in every month, whichever year and month a JChat log is given.
JCHAT_SECONDS = 28 * 86_400

_INDEX, _TIME = pl.col("index"), pl.col("time")


def _fixes(rows: int, seed: int) -> Iterator[pl.DataFrame]:
    """Ten platforms in turn, one row a second."""
    rng = np.random.default_rng(seed)
    numbers = rng.choice(1000, PLATFORMS, replace=False)
    homes = rng.uniform((-55, -150), (55, 150), (PLATFORMS, 2))
    for first in range(0, rows, CHUNK_ROWS):
        index = np.arange(first, min(first + CHUNK_ROWS, rows))
        home, angle = homes[index % PLATFORMS], index / 5000
        yield pl.DataFrame(
            {
                "index": index,
                "time": np.datetime64(START, "ms") + index.astype("timedelta64[s]"),
                "number": numbers[index % PLATFORMS],
                "latitude": (home[:, 0] + np.cos(angle) / 10).round(7),
                "longitude": (home[:, 1] + np.sin(angle) / 10).round(7),
                "course": ((np.degrees(angle) + 90) % 359).round(1),
                "speed": rng.uniform(6, 18, len(index)).round(1),
                "height": rng.integers(0, 9000, len(index)),
            }
        )


def _writer(
    head: str, layout: str, *values: str | pl.Expr, foot: str = "", stored_a_row: int = 1
) -> Callable[[int, Path, int], int]:
    def write(rows: int, path: Path, seed: int) -> int:
        fixes = -(-rows // stored_a_row)
        with path.open("wb") as file:
            file.write(head.encode())
            for chunk in _fixes(fixes, seed):
                lines = chunk.select(pl.format(layout, *values))
                lines.write_csv(file, include_header=False, quote_style="never")
            file.write(foot.encode())
        return fixes * stored_a_row

    return write


def _stamp(layout: str) -> pl.Expr:
    return _TIME.dt.strftime(layout)


def _packed(name: str, digits: int, sides: str) -> pl.Expr:
    hundredths = (pl.col(name).abs() * 6000).cast(pl.Int64)
    parts = ((hundredths // 6000, digits), (hundredths // 100 % 60, 2), (hundredths % 100, 2))
    side = pl.when(pl.col(name) < 0).then(pl.lit(sides[1])).otherwise(pl.lit(sides[0]))
    return pl.format("{}{}.{}{}", *(n.cast(pl.String).str.zfill(width) for n, width in parts), side)


def _earth_centred() -> tuple[pl.Expr, pl.Expr, pl.Expr]:
    radius = 6_380_000 + pl.col("height")
    latitude, longitude = pl.col("latitude").radians(), pl.col("longitude").radians()
    axes = (latitude.cos() * longitude.cos(), latitude.cos() * longitude.sin(), latitude.sin())
    x, y, z = ((radius * axis).round(2) for axis in axes)
    return x, y, z


_POSITION = (_packed("latitude", 2, "NS"), _packed("longitude", 3, "EW"))
_CHAT_TIME = pl.lit(START) + pl.duration(seconds=_INDEX % JCHAT_SECONDS)
_UNIT_LINE = (
    pl.when((_INDEX == 0) | (_stamp("%d%H%M%S") == "01000000"))
    .then(pl.format("UNIT/V{}/{}/SRF/\n", "number", _stamp("%b%y").str.to_uppercase()))
    .otherwise(pl.lit(""))
)

FORMATS: dict[str, tuple[str, Callable[[int, Path, int], int]]] = {
    "E-Trac": (
        "ais.txt",
        _writer(
            "!Target,MMSI,Date,Time,Lng,Lat,SOG,COG,Hdg,Rot,Alt,Pass,Nav,PosAcc,Reg,RM,Com,Index,"
            "prev,Name\n",
            "4,235000{},  {},  {}, {},{},{},511,  -128,0,0,15,  -1,  -1,  -1,56,{}, {} VESSEL {}",
            *("number", _stamp("%Y/%m/%d,%H:%M:%S"), "longitude", "latitude", "speed", "course"),
            *("index", "index", "number"),
        ),
    ),
    "EAG": (
        "20220601_HERON.eag.txt",
        _writer(
            "A 0 0 0 0 0 HERON\n",
            "{}\t{}\t0\t0\t{}\t{}\t{}\t0\t0\t{}\t{}",
            *((_INDEX + 3 * 86_400) * 1000, "number", *_earth_centred(), "course"),
            _stamp("%H:%M:%S.00"),
        ),
    ),
    "Link-16": (
        "link_01-06-2022T00-00-00.raw-PPLI.csv",
        _writer(
            "PPLI,TOD,STN,Slot,TOA usec,TQ,PQ,Long,Lat,AQ,Alt,Hdg,Speed,AI,NPS\n",
            "Air,{},{},{},0.25,10,15,{},{},7,{},{},{},0,1",
            *(_stamp("%M:%S.0"), "number", "index", "longitude", "latitude"),
            *("height", "course", "speed"),
        ),
    ),
    "JChat": (
        "room.html",
        _writer(
            '<html>\n<head>\n<style type="text/css">\nspan.msgcontent { color: black }\n'
            "</style>\n</head>\n<body>\n",
            '<div msgid="{}">\n<tt><font>[{}Z]</font></tt><b><a href=""><font>V{}_OP</font></a></b>'
            "<font><i>Turning to {}<br>at {} knots</i></font>\n</div>",
            *("index", _CHAT_TIME.dt.strftime("%d%H%M%S")),
            *(pl.col("number").cast(pl.String).str.zfill(3), "course", "speed"),
            foot="</body>\n</html>\n",
        ),
    ),
    # A position, a narrative, and a detection, which makes a contact, a state and a geometry.
    "Nisida": (
        "report.txt",
        _writer(
            "",
            "{}{}Z/{}/{}/GPS/{}/{}/-/\n{}Z/NAR/ENTRY {}\n// CONTINUED/\n"
            "{}Z/DET/RDR/{}/{}/{}/{}/{}/GPS/HELD/",
            *(_UNIT_LINE, _stamp("%d%H%M"), *_POSITION, "course", "speed"),
            *(_stamp("%d%H%M"), "index"),
            *(_stamp("%d%H%M"), "course", "speed", "number", *_POSITION),
            stored_a_row=5,
        ),
    ),
    "Aircraft": (
        "sortie.csv",
        _writer(
            "Date(Uk),Time(Z),Lat(DD:MM.MM),Long(DDD:MM.MM),Lat(DegN),Long(DegE),Altitude(ft),"
            "GndSpeed(kts),Course(deg)\n",
            "{},{},{},{},{},{},{},{}",
            *(_stamp("%d/%m/%Y,%H:%M:%S"), *_POSITION, "latitude", "longitude"),
            *("height", "speed", "course"),
        ),
    ),
    "UKTrackExchange": (
        "exchange.csv",
        _writer(
            "# UK TRACK EXCHANGE FORMAT, V1.0\n# Lat,Long,DTG,UnitName,CaseNumber,Type,Flag,Sensor,"
            "MajorAxis,SemiMajorAxis,SemiMinorAxis,Course,Speed,Depth,Likelihood,Confidence,"
            "SuppliedBy,Provenance,InfoCutoffDate,Purpose,Classification,DistributionStatement\n",
            "{},{},{},VESSEL {},C-1,FERRY,UK,GPS,1.0,0.5,0.5,{},{},0.0,Likely,High,"
            'HQ,Log,20220601,Training,PUBLIC,"May be passed on freely."',
            *("latitude", "longitude", _stamp("%Y%m%dT%H%M%SZ"), "number", "course", "speed"),
        ),
    ),
}
