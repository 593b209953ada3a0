"""The rules of quality control, as settings state them. Amounts are in the variable's unit."""

from typing import Annotated, Literal, Self

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, model_validator

MONTHS = 12
MAX_SECONDS = 366 * 86_400
#: The keys of each rule that are in the variable's unit, in the order in which rules are applied.
AMOUNTS = {
    "hard_limits": ("minimum", "maximum"),
    "soft_limits": ("minimum", "maximum"),
    "rate_of_change": ("rise", "fall"),
    "same_reading": ("band",),
    "temporary_shift": ("rate",),
    "spike": ("size",),
}

#: One number, or one for each calendar month. A month with None has no limit.
Limit = float | Annotated[list[float | None], Field(min_length=MONTHS, max_length=MONTHS)]


def by_month(limit: Limit | None) -> list[float | None]:
    return limit if isinstance(limit, list) else [limit] * MONTHS


def _not_negative(limit: Limit) -> Limit:
    if any(amount and amount < 0 for amount in by_month(limit)):
        raise ValueError("give the size of the change, without a sign")
    return limit


Amount = Annotated[Limit, AfterValidator(_not_negative)]
Seconds = Annotated[float, Field(gt=0, le=MAX_SECONDS)]


class _Rule(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)

    rule: str
    action: Literal["flag", "reject"] = "flag"

    def scaled(self, scale: float, offset: float) -> Self:
        """For values in another unit. Only a limit has the offset, as the rest are differences."""
        offset = offset if isinstance(self, Limits) else 0

        def converted(amount: float | None) -> float | None:
            return None if amount is None else round(amount * scale + offset, 10)

        months = {key: by_month(getattr(self, key)) for key in AMOUNTS[self.rule]}
        return self.model_copy(
            update={
                key: list(map(converted, amounts))
                for key, amounts in months.items()
                if getattr(self, key) is not None
            }
        )


class Limits(_Rule):
    """Outside soft limits a reading is doubtful, and outside hard ones bad."""

    rule: Literal["soft_limits", "hard_limits"]
    minimum: Limit | None = None
    maximum: Limit | None = None

    @model_validator(mode="after")
    def _leave_room(self) -> Self:
        if self.minimum is None and self.maximum is None:
            raise ValueError("give a minimum, a maximum or both")
        for least, most in zip(by_month(self.minimum), by_month(self.maximum), strict=True):
            if least is not None and most is not None and least > most:
                raise ValueError(f"the minimum {least:g} is above the maximum {most:g}")
        return self


class RateOfChange(_Rule):
    """A reading may be `rise` above or `fall` below the one before, for each `per_seconds`."""

    rule: Literal["rate_of_change"]
    rise: Amount | None = None
    fall: Amount | None = None
    per_seconds: Seconds = 1

    @model_validator(mode="after")
    def _limit_something(self) -> Self:
        if self.rise is None and self.fall is None:
            raise ValueError("give a rise, a fall or both")
        return self


class SameReading(_Rule):
    """Readings may stay within `band` of each other for `seconds`, and no longer."""

    rule: Literal["same_reading"]
    band: Amount = 0
    seconds: Seconds


class TemporaryShift(_Rule):
    """Readings jump faster than `rate` for each `per_seconds`, and back within `seconds`."""

    rule: Literal["temporary_shift"]
    rate: Amount
    per_seconds: Seconds = 1
    seconds: Seconds


class Spike(_Rule):
    """One reading is more than `size` above both its neighbours, or below both."""

    rule: Literal["spike"]
    size: Amount


Rule = Annotated[
    Limits | RateOfChange | SameReading | TemporaryShift | Spike, Field(discriminator="rule")
]
