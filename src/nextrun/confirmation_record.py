"""What is stored when confirmation runs are planned. These fields are part of the stored format.

Names and units are those of the campaign file at that time. Every amount is a value of its column, never a
difference, so that it can follow a change of unit. A grade is its number.
"""

from typing import Literal

from pydantic import BaseModel, ConfigDict

SCORES = (-4, -3, -2, -1, 0, 1, 2, 3, 4)  # the normal scores at which quantiles are stored


class _Frozen(BaseModel):
    model_config = ConfigDict(frozen=True, defer_build=True)


class Specification(_Frozen):
    """An outcome's goal and limits, and what the earlier runs had shown of it."""

    unit: str | None = None
    goal: Literal["min", "max"] | float | None = None
    min: float | None = None
    max: float | None = None
    safety: bool = False
    formula: str | None = None
    values: tuple[int | float | str, ...] | None = None
    replicates: tuple[str, ...] = ()
    # For the score of a curve: the wanted value, the minimum and the maximum of each point.
    curve: dict[str, tuple[float | None, float | None, float | None]] = {}
    seen: tuple[float, float] | None = None  # the lowest and highest reading
    reliable: bool = False  # whether its model had passed the check on runs that it had not seen
    always_met: bool = False  # whether there were enough readings for a check, and all met the limits


class Prediction(_Frozen):
    """One outcome at one setting."""

    expected: float
    plus_sd: float  # the expected value plus the standard deviation of a new reading
    quantiles: tuple[float, ...]  # of a new reading, at `SCORES`
    noise_share: float  # of their variance: the part that averages out over repeats
    nearby: dict[str, tuple[float, float]] = {}  # the expected value at the ends of `PlannedSetting.nearby`


class PlannedSetting(_Frozen):
    """The set-point or a corner, with what was predicted there."""

    settings: dict[str, int | float | str]  # of the parameters that apply
    places: tuple[int, ...] = ()  # which of the confirmation's runs are made here, counted from 0
    nearby: dict[str, tuple[float, float]] = {}  # the values of a parameter that still count as this setting
    nearby_mean: dict[str, tuple[float, float]] = {}  # the same for its mean over the runs made here
    predictions: dict[str, Prediction] = {}


class Range(_Frozen):
    """One parameter in the operating window."""

    low: float
    high: float
    stops: tuple[str, ...] = ()  # what stops each end


class ConfirmationRecord(_Frozen):
    set_point: PlannedSetting | None  # format 2 did not keep the set-point of a window
    corners: tuple[PlannedSetting, ...] = ()  # of the window, or near them, where runs test the limits
    outcomes: dict[str, Specification]
    window: dict[str, Range] = {}
    chance: float | None = None  # that one run, made exactly at the set-point, reads within every limit
    rate: float | None = None  # of production out of specification, under the scatter of the settings
    notes: tuple[str, ...] = ()  # on the set-point
    window_notes: tuple[str, ...] = ()  # what the window promises, or why there is none
    checks: tuple[str, ...] = ()  # on the models and the readings
    version: str = ""  # of nextrun

    @property
    def tested(self) -> tuple[PlannedSetting, ...]:
        """The settings at which runs were planned."""
        return tuple(each for each in (self.set_point, *self.corners) if each and each.places)

    @property
    def run_count(self) -> int:
        return sum(len(planned.places) for planned in self.tested)
