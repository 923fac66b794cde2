"""Main effects, curvature and interactions, and whether each matters.

An effect is a contrast of what `predict` gives. Under every aim, its verdict comes from the model that
averages over which terms are real: a Gaussian process takes its lengthscales for certain, and so is too sure
of what is idle. That model's prior expects few real terms, so the intervals are freed of it by regression.
"""

import math
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from itertools import compress
from typing import Literal

import numpy as np
import pandas as pd

from nextrun.analysis.aliases import aliases_of, confounded
from nextrun.analysis.contrasts import Contrast, Contrasts
from nextrun.analysis.effect_intervals import Estimates, Regression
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
LEAST_NOISE = 0.2  # that an effect is compared with, or exact readings would name every trifle
WORTH_HAVING = (0.1, 0.5)  # "no" takes an interval within the scatter of a reading, held between these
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
    hinted: bool = False  # whether it is unclear, with some sign of an effect
    set_matters: bool = False  # whether it and its aliases have an effect between them
    in_total: Matters = "no"  # for a main effect: taken with all its interactions, of any order

    @property
    def label(self) -> str:
        return f"{self.term} ({self.level})" if self.level else self.term

    @property
    def notable(self) -> bool:
        """Whether it is a main effect, or the runs show a sign of it."""
        return len(self.columns) == 1 or self.matters == "yes" or self.set_matters or self.hinted


class OutcomeEffects:
    """The effects on one outcome, which must have a model."""

    def __init__(self, effects: "Effects", outcome: Outcome) -> None:
        self.outcome, self._effects, self._surrogates = outcome, effects, effects.ranking.surrogates
        self._averaging = self._surrogates.averaging

    @cached_property
    def regression(self) -> Regression:
        return Regression(self._averaging, self.outcome, self._effects.contrasts)

    @cached_property
    def worth_having(self) -> float:
        """What "no" rules out: an effect as large as the 90% scatter of one reading.

        It is larger where that scatter is tiny beside the readings' spread. It is smaller where the scatter
        is most of their spread, since real effects may then have been taken for noise.
        """
        return float(np.clip(Z90 * self.regression.noise, *self.regression.spread * np.array(WORTH_HAVING)))

    @cached_property
    def terms(self) -> list[TermEffect]:
        """Main effects, then curvature and interactions; of each kind, the largest first."""
        single, factors = self._effects.single, self._effects.contrasts.factors
        if not single:
            return []
        with one_blas_thread():
            first = self._estimates(single)
            if len(factors) > MOST_CROSSED:
                columns = [each.columns[0] for each in single for _ in each.levels]
                largest = list(dict.fromkeys(columns[i] for i in np.argsort(-np.abs(first.mean))))
                factors = [factor for factor in factors if factor.column in largest[:MOST_CROSSED]]
            pairs = list(self._effects.contrasts.pairs(factors))
            estimates = Estimates(*np.hstack([first, self._estimates(pairs)])) if pairs else first
            found = self._judged(single + pairs, estimates)
        return sorted(found, key=lambda e: (len(e.columns), len(set(e.columns)), -abs(e.effect)))

    @cached_property
    def decimals(self) -> int:
        """The places that mean anything, given the widths of the intervals."""
        width = np.nanmedian([e.high - e.low for e in self.terms if e.tested] + [self.worth_having])
        return 1 - math.floor(math.log10(width or self.worth_having))

    def factor_matters(self, column: int) -> Matters:
        """Yes if any of a parameter's terms does, or their total. No if they are all ruled out or unseen."""
        terms = [each for each in self.terms if column in each.columns]
        verdicts = {each.matters for each in terms if each.notable} | {each.in_total for each in terms}
        if any(each.aliases for each in terms) and not any(each.matters == "yes" for each in terms):
            verdicts = {"unclear" if each == "yes" else each for each in verdicts}  # the total may be theirs
        return "yes" if "yes" in verdicts else "no" if verdicts == {"no"} else "unclear"

    def averages(self, columns: tuple[int, ...], cells: Floats) -> Floats:
        """At each row of `cells`, the mean over the other settings and its 90% interval, as 3 × cells."""
        contrasts = self._effects.contrasts
        if not (grid := contrasts.grid(columns, cells, contrasts.backgrounds())).size:
            return np.full((3, len(cells)), np.nan)
        with one_blas_thread():
            found = self._estimates([Contrast(columns, [], grid, np.eye(len(cells)), np.empty(0))])
        mean = found.predicted
        return np.array([mean, np.minimum(found.low, mean), np.maximum(found.high, mean)])

    def note(self, each: TermEffect) -> str:
        """How small a term is that does not matter, or why the runs cannot show it."""
        if not each.tested:
            return "not tested by the runs"
        if each.matters == "no":
            return f"under {change_text(self.worth_having, self.outcome)}"
        return f"cannot be told from {listed(each.aliases, 4)}" if each.aliases else ""

    def _estimates(self, contrasts: list[Contrast]) -> Estimates:
        name, rng, found = self.outcome.name, np.random.default_rng(0), []
        points = [each.points.reshape(-1, each.points.shape[2]) for each in contrasts]
        splits = np.cumsum([len(some) for some in points])[:-1]
        means = {
            source: np.split(source.outcome(name, np.concatenate(points))[0], splits)
            for source in dict.fromkeys([self._surrogates, self._averaging])
        }
        for i, contrast in enumerate(contrasts):
            pattern = contrast.by_background(means[self._averaging][i])
            each = contrast.by_background(self._averaging.draws([name], points[i], DRAWS, rng)[name])
            draws, total = each.mean(axis=-1), np.sqrt(np.mean(pattern**2, axis=-1))
            totals = np.mean(each * pattern, axis=-1) / np.maximum(total, 1e-300)
            (low, total_low), (median, _), (high, _) = np.quantile([draws, totals], [0.05, 0.5, 0.95], axis=1)
            predicted, size = contrast.of(means[self._surrogates][i]), np.sqrt(np.mean(draws**2, axis=0))
            found.append(
                np.array([predicted, pattern.mean(axis=-1), low, median, high, size, total, total_low])
            )
        return Estimates(*np.hstack(found))

    def _judged(self, contrasts: list[Contrast], found: Estimates) -> list[TermEffect]:
        """A term matters if it surely exceeds half the noise, or more likely than not exceeds all of it."""
        parameters, regression = self._surrogates.spec.parameters, self.regression
        rows = [(contrast, level) for contrast in contrasts for level in contrast.levels]
        owners = [contrast.columns for contrast, _ in rows]
        coding = np.concatenate([contrast.coding[:, regression.rows] for contrast in contrasts])
        tested, signs = aliases_of(coding, owners, self._effects.contrasts.sums)
        mains, single = np.array([(len(columns) == 1, len(set(columns)) == 1) for columns in owners]).T
        # A few whole plots say little of their own noise, so "more likely than not" is not enough for them.
        of_plots = np.array([all(parameters[j].per_batch for j in columns) for columns in owners])
        scatter = max(regression.noise, LEAST_NOISE * regression.spread)
        likely = np.maximum(found.low, -found.high) > scatter / 2
        likely |= (np.abs(found.median) > scatter) & ~of_plots
        freedom = np.where(
            of_plots, regression.plots.max() - 1, len(regression.rows) - 1 - np.sum(likely & tested)
        )
        low, high = regression.intervals(found, coding, owners, tested, freedom.clip(1))
        clear = (low > 0) | (high < 0)
        beyond_noise = regression.beyond_noise(coding[tested], list(compress(owners, tested)))
        yes = tested & likely & clear & beyond_noise
        no = tested & (np.maximum(-low, high) < self.worth_having)
        leaning = np.abs(found.mean) > np.maximum((found.high - found.low) / 4, scatter / 2)
        hinted = tested & ~yes & ~no & (leaning | (clear & single))
        yes_in_total = tested & mains & beyond_noise & (found.total_low > self.worth_having)
        no_in_total = ~mains | (found.total < self.worth_having)
        terms = [
            TermEffect(
                contrast.columns,
                ":".join(parameters[j].name for j in contrast.columns),
                level,
                float(found.predicted[i]),
                float(low[i]),
                float(high[i]),
                _verdict(yes[i], no[i]),
                tested=bool(tested[i]),
                hinted=bool(hinted[i]),
                in_total=_verdict(yes_in_total[i], no_in_total[i]),
            )
            for i, (contrast, level) in enumerate(rows)
        ]
        levels = self._surrogates.timeline.blocks[regression.rows, 1:].T
        blocks = {
            name: confounded(coding, each)
            for name, each in zip(self._surrogates.runs.blocks, levels, strict=True)
        }
        return [
            self._with_aliases(terms, i, signs[i], [name for name in blocks if blocks[name][i]], beyond_noise)
            for i in range(len(terms))
        ]

    def _with_aliases(
        self, terms: list[TermEffect], i: int, signs: Floats, blocks: list[str], beyond_noise: bool
    ) -> TermEffect:
        """The prior may favour one of a set of aliases. The runs do not, so any of them may have it all."""
        each, others = terms[i], [(terms[k], signs[k]) for k in np.flatnonzero(signs)]
        verdicts = {each.matters, *(other.matters for other, _ in others)}
        if not (each.tested and (others or blocks)) or verdicts == {"no"}:
            return each
        whole = each.effect + sum(sign * other.effect for other, sign in others)
        ends = [0.0, each.low, each.high, whole]
        ends += [sign * end for other, sign in others for end in (other.low, other.high)]
        return replace(
            each,
            matters="unclear",
            low=float(min(ends)),
            high=float(max(ends)),
            aliases=(*blocks, *(other.label for other, _ in others)),
            set_matters="yes" in verdicts or (beyond_noise and bool(abs(whole) > self.worth_having)),
        )


def _verdict(yes: bool, no: bool) -> Matters:
    return "yes" if yes else "no" if no else "unclear"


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
            if found.regression.suspected_effects:
                notes.append(
                    f"The readings of {outcome.name} may have changed with time or between batches. The "
                    "intervals allow for that, and the effects are not corrected for it."
                )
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
