"""Which of the readings that jobs gave for a series and time is shown. Each is a *claim*."""

from typing import Any

import polars as pl

from forebay.records import TIME

SHOWN, SPARE, NEW = "readings_rows", "readings_spare", "new"
KEY = ["series_id", "time"]
PAYLOAD: dict[str, pl.DataType] = {
    **dict.fromkeys(("value", "minimum", "maximum"), pl.Float64()),
    **dict.fromkeys(("quality", "reason", "source_flag", "remarks"), pl.String()),
    "original_time": TIME,
}

_PLACE = pl.Enum([SHOWN, SPARE, NEW])
PLACES = {place: pl.Series("place", [place], _PLACE) for place in (SHOWN, SPARE, NEW)}


def placed(rows: pl.DataFrame, place: str) -> pl.DataFrame:
    return rows.hstack([PLACES[place].new_from_index(0, rows.height)])


def judged(claims: pl.DataFrame, yielding: list[int]) -> pl.DataFrame:
    """Adds whether each claim `is_shown`, and whether it `agrees` with the one that is.

    Of the best claims in a row that agree, the earliest job's is shown. So a download that
    repeats stored values leaves their rows where they are. Empty columns are dropped.
    """
    # NumPy is several times as fast here as polars, both on a few claims and on many.
    import numpy as np

    def differs_from_previous(names: list[str]) -> Any:
        differs = np.arange(claims.height) == 0
        for name in names:
            differs[1:] |= claims[name][1:].ne_missing(claims[name][:-1]).to_numpy()
        return differs

    payload = [name for name in PAYLOAD if claims[name].null_count() < claims.height]
    job, series, time = (claims[name].to_physical().to_numpy() for name in ("job", *KEY))
    order = np.lexsort([np.where(np.isin(job, yielding), job, -job), time, series])
    claims, job = claims[[*KEY, "job", "line", "place", *payload]][order], job[order]
    is_best = differs_from_previous(KEY)
    starts_run = is_best | differs_from_previous(payload)
    run, best_row = starts_run.cumsum() - 1, is_best.nonzero()[0][is_best.cumsum() - 1]
    earliest = np.minimum.reduceat(job, starts_run.nonzero()[0])
    is_shown = (run == run[best_row]) & (job == earliest[run])
    agrees = np.full(claims.height, True)
    for name in payload:
        agrees &= claims[name].eq_missing(claims[name][best_row]).to_numpy()
    return claims.hstack([pl.Series("is_shown", is_shown), pl.Series("agrees", agrees)])
