"""What has gone wrong so far: broken limits, failures with no reading, and drift toward a limit."""

from functools import cached_property

import numpy as np

from nextrun.arrays import Bools
from nextrun.safety import tuning
from nextrun.safety.forecast import MarginForecast, forecasts
from nextrun.safety.sides import Side, sides_of
from nextrun.surrogates import Surrogates, outliers_of
from nextrun.tuning import SAFETY_TOLD_ODDS
from nextrun.wording import amount, change_text, runs_named


class Alarms:
    def __init__(self, surrogates: Surrogates) -> None:
        self._surrogates, self.sides = surrogates, sides_of(surrogates.spec)

    @cached_property
    def unread(self) -> Bools:
        """The runs that count as unsafe only because they failed with a safety reading missing."""
        broke = np.any([side.margins(self._surrogates) < 0 for side in self.sides], axis=0)
        return np.asarray(self._surrogates.unsafe & ~broke)

    @cached_property
    def too_good(self) -> Bools:
        """The runs with a suspected reading that makes them seem safer than the other runs do."""
        surrogates, found = self._surrogates, np.zeros(len(self._surrogates.runs), dtype=bool)
        for part in surrogates.spec.measured_parts(*(side.outcome.name for side in self.sides)):
            signs = surrogates.dangerous_signs(part)
            for odd in outliers_of(surrogates, part):
                found[odd.row] |= any(sign * (odd.expected - odd.value) > 0 for sign in signs)
        return np.asarray(found & ~surrogates.unsafe)

    @cached_property
    def caution(self) -> float:
        """From 1 with no alarm up to 2. Unsafe runs in earlier data surprised no one, and count once."""
        unsafe, suggested = self._surrogates.unsafe, self._surrogates.runs.batch > 0
        count = int((unsafe & suggested).sum()) + bool((unsafe & ~suggested).any())
        return 1 + min(count, tuning.MOST_ALARMS) / tuning.MOST_ALARMS

    def sentences(self) -> list[str]:
        surrogates = self._surrogates
        sentences = []
        for side in self.sides:
            broken = side.proven_margins(surrogates) < 0
            if broken.any():
                sentences.append(_broken(surrogates, side))
            if (unknown := (side.margins(surrogates) < 0) & ~broken).any():
                sentences.append(
                    f"Counted as unsafe: in {runs_named(surrogates.runs.number[unknown])}, a reading is "
                    f"only a bound, so {side.outcome.name} is not known to have kept its {side.word} of "
                    f"{amount(side.limit, side.outcome, 6)}. If you have the exact reading, correct it."
                )
        if self.unread.any():
            sentences.append(
                f"Counted as unsafe: {runs_named(surrogates.runs.number[self.unread])} failed with no safety "
                "reading. Safe mode now keeps away from there and takes smaller steps. If the settings were "
                "not to blame, record the reading or cancel the run."
            )
        return sentences + [
            _drifted(surrogates, f) for f in forecasts(surrogates) if _worth_telling(surrogates, f)
        ]


def _broken(surrogates: Surrogates, side: Side) -> str:
    outcome, margins = side.outcome, side.proven_margins(surrogates)
    worst = side.limit - side.sign * float(np.nanmin(margins))
    if outcome.grades is not None:  # its limit lies between two grades
        worst = surrogates.values(outcome.name)[np.nanargmin(margins)]
    runs = runs_named(surrogates.runs.number[margins < 0])
    return (
        f"A safety limit was broken in {runs}: {outcome.name} reached "
        f"{amount(worst, outcome, 6)}, and its {side.word} is "
        f"{amount(side.limit, outcome, 6)}. Safe mode now takes smaller steps and keeps more in reserve. "
        "Check the plant before you go on."
    )


def _worth_telling(surrogates: Surrogates, forecast: MarginForecast) -> bool:
    if not forecast.drifted or forecast.log_odds < SAFETY_TOLD_ODDS:
        return False
    reserve = tuning.RESERVE * np.nanmax(forecast.side.margins(surrogates))
    return bool(forecast.since(forecast.rows)[0].max() > reserve)


def _drifted(surrogates: Surrogates, forecast: MarginForecast) -> str:
    side, lost = forecast.side, forecast.since(forecast.rows)[0]
    change = f"{change_text(lost.max(), side.outcome)} {'higher' if side.sign > 0 else 'lower'}"
    return (
        f"The plant is drifting toward a safety limit: at the same settings, {side.outcome.name} reads about "
        f"{change} than in run {surrogates.runs.number[forecast.rows[lost.argmax()]]}. Safe mode counts the "
        "earlier readings as worse by as much, and allows for more to come."
    )
