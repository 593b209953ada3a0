"""Which of the readings that jobs gave for a series and time is shown. Each is a *claim*."""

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


def placed(rows: pl.DataFrame, place: str) -> pl.DataFrame:
    return rows.with_columns(place=pl.lit(place, _PLACE))


def judged(claims: pl.DataFrame, yielding: list[int]) -> pl.DataFrame:
    """Adds `belongs`, and whether the claim `agrees` with the value that is shown.

    Of the best claims in a row that agree, the earliest job's is shown. So a download that
    repeats stored values leaves their rows where they are. Empty columns are dropped.
    """
    import numpy as np

    def differs_from_previous(names: list[str]) -> pl.Expr:
        return pl.any_horizontal(pl.col(name).ne_missing(pl.col(name).shift()) for name in names)

    empty = [name for name in PAYLOAD if claims[name].null_count() == claims.height]
    payload = [name for name in PAYLOAD if name not in empty]
    job, is_best, run, best_row = map(pl.col, ("job", "is_best", "run", "best_row"))
    order = claims.select(pl.when(job.is_in(yielding)).then(job).otherwise(-job), *KEY[::-1])
    # NumPy's sort is several times as fast on claims that are partly in order already.
    claims = claims.drop(empty)[np.lexsort([each.to_physical().to_numpy() for each in order])]
    claims = claims.with_columns(
        is_best=differs_from_previous(KEY), starts_run=differs_from_previous([*KEY, *payload])
    ).with_columns(
        run=pl.col("starts_run").cum_sum() - 1,
        best_row=pl.when(is_best).then(pl.int_range(pl.len())).forward_fill(),
    )
    starts = claims["starts_run"].arg_true().to_numpy()
    earliest = np.minimum.reduceat(claims["job"].to_numpy(), starts)
    in_best_run = run == run.gather(best_row)
    return claims.with_columns(
        belongs=pl.when(in_best_run & (job == pl.lit(pl.Series(earliest)).gather(run)))
        .then(pl.lit(SHOWN, _PLACE))
        .otherwise(pl.lit(SPARE, _PLACE)),
        agrees=pl.all_horizontal(
            True, *(pl.col(name).eq_missing(pl.col(name).gather(best_row)) for name in payload)
        ),
    )
