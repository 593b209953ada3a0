"""`forebay export` as a whole process, beside psql's copy of the same view."""

from functools import partial

from benchmarks.cases import SERIES_LINES, TRACK_LINES, Bench, Case, Seconds, psql, timed
from benchmarks.service import FOREBAY

_INPUTS = {
    "states": ("track", TRACK_LINES, "track.rep"),
    "readings": ("series", SERIES_LINES, "series.csv"),
}


def beside_copy(bench: Bench, kind: str, suffix: str) -> Seconds:
    path, output = bench.file(*_INPUTS[kind]), bench.scratch / f"export.{suffix}"
    with bench.database() as url:
        options = f"--home={bench.scratch / 'home'}", f"--db={url}"
        timed(FOREBAY, "import", path, *options)
        psql(url, "VACUUM ANALYZE")
        return (
            timed(FOREBAY, "export", f"--kind={kind}", f"--output={output}", *options),
            psql(url, f"\\copy (TABLE forebay.{kind}) TO '{bench.scratch / 'copy.csv'}' CSV"),
        )


EXPORT_CASES = [
    Case(
        f"Export {count // 10**6}M {kind} as {title}",
        "`psql \\copy` of the view",
        partial(beside_copy, kind=kind, suffix=title.lower()),
    )
    for kind, (_, count, _) in _INPUTS.items()
    for title in ("CSV", "Parquet")
]
