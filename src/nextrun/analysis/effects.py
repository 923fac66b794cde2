"""Main effects, curvature and interactions, from the model that `predict` uses, and whether each matters."""

import math
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import Literal

import numpy as np
import pandas as pd

from nextrun.analysis.aliases import aliases_of
from nextrun.analysis.contrasts import Contrast, Contrasts
from nextrun.analysis.ranking import Ranking
from nextrun.arrays import Floats
from nextrun.errors import NextrunError, did_you_mean
from nextrun.models import one_blas_thread
from nextrun.spec import Outcome
from nextrun.surrogates import Z90
from nextrun.wording import change_text, counted, listed

EFFECT_COLUMNS = ["outcome", "term", "level", "effect", "low", "high", "matters", "note"]
DRAWS = 600
# As shares of the readings' standard deviation:
NEGLIGIBLE, LARGE = 0.05, 0.2  # "yes" takes an interval beyond the first, or beyond zero for a large effect
WORTH_HAVING = (0.1, 0.5)  # "no" takes one within the scatter of a reading, held between these
MOST_CROSSED = 32  # parameters; among more, interactions are given for those with the largest effects

Matters = Literal["yes", "no", "unclear"]


@dataclass(frozen=True)
class TermEffect:
    """One row of the table, in the outcome's unit."""

    columns: tuple[int, ...]  # of the parameters
    term: str
    level: str
    effect: float
    low: float
    high: float
    matters: Matters = "unclear"
    aliases: tuple[str, ...] = ()  # the labels of the terms that the runs cannot tell it from
    tested: bool = True  # whether the runs vary it at all
    set_matters: bool = False  # whether it and its aliases have an effect between them

    @property
    def label(self) -> str:
        return f"{self.term} ({self.level})" if self.level else self.term

    @property
    def notable(self) -> bool:
        """Whether it is a main effect, or the runs show a sign of it."""
        hinted = self.matters == "unclear" and self.tested and abs(self.effect) > (self.high - self.low) / 4
        return len(self.columns) == 1 or self.matters == "yes" or self.set_matters or hinted

    @property
    def reach(self) -> float:
        """The largest size that the runs allow."""
        return max(-self.low, self.high)


class OutcomeEffects:
    def __init__(self, effects: "Effects", outcome: Outcome) -> None:
        self.outcome, self._effects, self._surrogates = outcome, effects, effects.ranking.surrogates
        self._rows = self._surrogates.kept(outcome.name)

    @cached_property
    def _spread(self) -> float:
        return float(self._surrogates.values(self.outcome.name)[self._rows].std())

    @cached_property
    def noise(self) -> float:
        """The standard deviation of a reading, at a usual run. A saturated fit would put it too low."""
        predictive = self._surrogates.averaging.predictive(
            self.outcome.name, self._surrogates.points[self._rows]
        )
        assert predictive is not None
        variances = predictive.reading()[1] ** 2 - predictive.truth()[1] ** 2
        return float(np.sqrt(np.median(np.nan_to_num(variances).clip(0))))

    @cached_property
    def worth_having(self) -> float:
        """What "no" rules out: an effect as large as one reading's scatter, unless that is tiny.

        Where little but noise has been seen, the model's noise may hide real effects, so less must be shown.
        """
        return float(np.clip(Z90 * self.noise, *self._spread * np.array(WORTH_HAVING)))

    @cached_property
    def terms(self) -> list[TermEffect]:
        """Main effects, then curvature and interactions; of each kind, the largest first."""
        contrasts, single = self._effects.contrasts, self._effects.single
        with one_blas_thread():
            found, factors = self._estimated(single), contrasts.factors
            if len(factors) > MOST_CROSSED:
                largest = dict.fromkeys(e.columns[0] for e in sorted(found, key=lambda e: -abs(e.effect)))
                factors = [factor for factor in factors if factor.column in list(largest)[:MOST_CROSSED]]
            pairs = list(contrasts.pairs(factors))
            found = self._with_aliases(found + self._estimated(pairs), single + pairs)
        return sorted(found, key=lambda e: (len(e.columns), len(set(e.columns)), -abs(e.effect)))

    @cached_property
    def decimals(self) -> int:
        """The places that mean anything, given the widths of the intervals."""
        width = np.nanmedian([each.high - each.low for each in self.terms] + [self.worth_having])
        return 1 - math.floor(math.log10(width or self.worth_having))

    def factor_matters(self, column: int) -> Matters:
        """Yes if any of a parameter's terms does. No if its own are ruled out, and no other shows a sign."""
        terms = [each for each in self.terms if column in each.columns]
        if any(each.matters == "yes" for each in terms):
            return "yes"
        own = [each for each in terms if each.notable or (each.tested and len(set(each.columns)) == 1)]
        return "no" if own and all(each.matters == "no" for each in own) else "unclear"

    def averages(self, columns: tuple[int, ...], cells: Floats) -> Floats:
        """At each row of `cells`, the mean over the other settings and its 90% interval, as 3 × cells."""
        contrasts = self._effects.contrasts
        if not (grid := contrasts.grid(columns, cells, contrasts.backgrounds())).size:
            return np.full((3, len(cells)), np.nan)
        contrast = Contrast(columns, [], grid, np.eye(len(cells)), np.empty(0))
        with one_blas_thread():
            return self._estimates([contrast])[0]

    def note(self, each: TermEffect) -> str:
        if not each.tested:
            return "not tested by the runs"
        if each.matters == "no":
            return f"under {change_text(self.worth_having, self.outcome)}"
        return f"cannot be told from {listed(each.aliases, 4)}" if each.aliases else ""

    def _estimated(self, contrasts: list[Contrast]) -> list[TermEffect]:
        parameters, found = self._surrogates.spec.parameters, []
        for contrast, estimates in zip(
            contrasts, self._estimates(contrasts) if contrasts else [], strict=True
        ):
            term = ":".join(parameters[j].name for j in contrast.columns)
            rows = zip(contrast.levels, *estimates.tolist(), strict=True)
            found += [self._judged(TermEffect(contrast.columns, term, *row)) for row in rows]
        return found

    def _estimates(self, contrasts: list[Contrast]) -> list[Floats]:
        """For each, the predicted values and the ends of their intervals, as 3 × rows.

        A Gaussian process takes its fitted lengthscales for certain, and so is too sure of what is idle. So
        under other aims half of the draws are from the model that averages over which terms are real.
        """
        name, rng = self.outcome.name, np.random.default_rng(0)
        points = [each.points.reshape(-1, each.points.shape[2]) for each in contrasts]
        predicted = self._surrogates.outcome(name, np.concatenate(points))[0]
        parts, found = np.split(predicted, np.cumsum([len(some) for some in points])[:-1]), []
        sources = dict.fromkeys([self._surrogates, self._surrogates.averaging])
        for contrast, some, values in zip(contrasts, points, parts, strict=True):
            draws = np.concatenate(
                [each.draws([name], some, DRAWS // len(sources), rng)[name] for each in sources]
            )
            middle, (low, high) = contrast.of(values), np.quantile(contrast.of(draws), [0.05, 0.95], axis=0)
            found.append(np.array([middle, np.minimum(low, middle), np.maximum(high, middle)]))
        return found

    def _judged(self, each: TermEffect) -> TermEffect:
        least = 0.0 if abs(each.effect) >= LARGE * self._spread else NEGLIGIBLE * self._spread
        if max(each.low, -each.high) > least:
            return replace(each, matters="yes")
        return replace(each, matters="no" if each.reach < self.worth_having else "unclear")

    def _with_aliases(self, found: list[TermEffect], contrasts: list[Contrast]) -> list[TermEffect]:
        """The prior may favour one of a set of aliases. The runs do not, so any of them may have it all."""
        if not found:
            return []
        coding = np.concatenate([contrast.coding[:, self._rows] for contrast in contrasts])
        varied, ratios = aliases_of(coding, [each.columns for each in found], self._effects.contrasts.sums)
        ends: Floats = np.array([(each.low, each.high) for each in found])
        judged = []
        for i, each in enumerate(found):
            others = np.flatnonzero(ratios[i])
            if not varied[i]:
                each = replace(
                    each, matters="unclear", tested=False, low=min(each.low, 0), high=max(each.high, 0)
                )
            elif len(others) and any(found[k].matters != "no" for k in (i, *others)):
                shares = ratios[i, others] * np.array([found[k].effect for k in others])
                hull = [
                    0.0,
                    *ends[i],
                    each.effect + shares.sum(),
                    *(ratios[i, others, None] * ends[others]).ravel(),
                ]
                labels = tuple(found[k].label for k in others)
                real = abs(each.effect + shares.sum()) > self.worth_having or any(
                    found[k].matters == "yes" for k in (i, *others)
                )
                each = replace(
                    each, matters="unclear", low=min(hull), high=max(hull), aliases=labels, set_matters=real
                )
            judged.append(each)
        return judged


class Effects:
    """Of every outcome that can be predicted. Each is worked out when it is first needed."""

    def __init__(self, ranking: Ranking) -> None:
        self.ranking, self.contrasts = ranking, Contrasts(ranking)
        self._outcomes: dict[str, OutcomeEffects] = {}

    @cached_property
    def single(self) -> list[Contrast]:
        return list(self.contrasts.single())

    def of(self, outcome: Outcome) -> OutcomeEffects | None:
        """None for a formula of the settings, and for an outcome that is not known yet."""
        surrogates, name = self.ranking.surrogates, outcome.name
        if not (
            surrogates.model(name)
            and surrogates.known(name)
            and np.ptp(surrogates.values(name)[surrogates.kept(name)])
        ):
            return None
        return self._outcomes.setdefault(name, OutcomeEffects(self, outcome))

    def table(self, name: str | None = None, rounded: bool = False, brief: bool = False) -> pd.DataFrame:
        """For one outcome or curve, or for all. `brief` keeps only the notable terms, and counts the rest."""
        rows, notes, rest = [], [], list[Matters]()
        for outcome in self._named(name):
            if not (found := self.of(outcome)):
                notes.append(
                    f"{outcome.name} has no effects yet: that takes a few runs with different results."
                )
                continue
            for e in found.terms:
                numbers = [
                    round(x, found.decimals) + 0.0 if rounded else x for x in (e.effect, e.low, e.high)
                ]
                if e.notable or not brief:
                    rows.append((outcome.name, e.term, e.level, *numbers, e.matters, found.note(e)))
                else:
                    rest.append(e.matters)
        if rest:
            notes.append(
                f"Not listed: {counted(len(rest), 'term')} with no sign of an effect. "
                f"The runs rule out {rest.count('no'):,} of them."
            )
        table = pd.DataFrame(rows, columns=EFFECT_COLUMNS).astype(
            dict.fromkeys(["effect", "low", "high"], float)
        )
        table.attrs["notes"] = notes
        return table

    def _named(self, name: str | None) -> list[Outcome]:
        spec = self.ranking.spec
        if name is None:
            return [outcome for outcome in spec.shown if outcome.name not in spec.formulas]
        if name in spec.formulas:
            raise NextrunError(
                f"{name} is a formula of the settings, so its effects are known without any run."
            )
        if not (named := [outcome for outcome in spec.outcomes if name in (outcome.name, outcome.entry)]):
            names = [outcome.name for outcome in spec.shown]
            hint = did_you_mean(str(name), names) or f" The outcomes are {listed(names)}."
            raise NextrunError(f"'{name}' is not an outcome.{hint}")
        return named


@lru_cache(maxsize=2)
def effects_of(ranking: Ranking) -> Effects:
    """The same one for all the parts of a summary or a report."""
    return Effects(ranking)
