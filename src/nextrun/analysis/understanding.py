"""`aim = "learn"` in words: what matters, what does not, how good the map is, and whether to go on."""

from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np

from nextrun.acquisition.optimal_design import PlannedReadings
from nextrun.analysis.best import no_best_reason
from nextrun.analysis.effects import Matters, OutcomeEffects, TermEffect, effects_of
from nextrun.analysis.ranking import Ranking
from nextrun.models import one_blas_thread
from nextrun.surrogates import Z90
from nextrun.wording import change_text, listed, number, percent

MOST_OUTCOMES, MOST_NAMED = 6, 12
MAP_POINTS = 200
FURTHER_RUNS = 8  # whose worth is estimated
FINE_MAP = 0.1  # of the spread of the outcome: a map that errs by less needs no more runs, even without noise


@dataclass(frozen=True, eq=False)
class MapQuality:
    error: float  # the root mean square of the predictions' standard deviations, in the outcome's unit
    spread: float  # the standard deviation of the predictions over the region
    gain: float  # the share of the error that some more runs are expected to remove


class Understanding:
    """The parts of `status` for a campaign that learns. They are about its first few outcomes."""

    def __init__(self, ranking: Ranking) -> None:
        self._ranking, self._effects = ranking, effects_of(ranking)
        self._names = [parameter.name for parameter in ranking.spec.parameters]

    @cached_property
    def _outcomes(self) -> list[OutcomeEffects]:
        every = [found for outcome in self._ranking.spec.shown if (found := self._effects.of(outcome))]
        return every[:MOST_OUTCOMES] if self._effects.contrasts.factors else []

    def headline(self) -> str:
        if not self._ranking.whole.runs.done.any():
            return no_best_reason(self._ranking)
        sentences = []
        for each in self._outcomes:
            if names := self._factors(each, "yes"):
                sentences.append(f"{each.outcome.name} depends on {listed(names)}.")
            elif sets := _alias_sets(each):
                choices = "; on ".join(" or ".join([e.label, *e.aliases[:2]]) for e in sets)
                sentences.append(f"{each.outcome.name} depends on {choices}. The runs cannot tell which.")
        return " ".join(sentences[:3]) or "No parameter has been shown to matter."

    def facts(self) -> list[tuple[str, str]]:
        """Labels and texts: for each outcome what matters, what does not, what is unclear, and the map."""
        rows = []
        for each in self._outcomes:
            name, quality = each.outcome.name, self._maps[each.outcome.name]
            terms = [e for e in each.terms if e.matters == "yes"]
            found = [f"{self._label(e)} ({'+' * (e.effect > 0)}{number(e.effect, 2)})" for e in terms]
            named = {self._names[j] for e in terms for j in e.columns}
            found += [f"{p} (with other parameters)" for p in self._factors(each, "yes") if p not in named]
            if idle := listed(self._factors(each, "no"), MOST_NAMED):
                idle += f": under {change_text(each.worth_having, each.outcome)} from end to end"
            error, noise = (
                change_text(Z90 * sd, each.outcome) for sd in (quality.error, each.regression.noise)
            )
            rows += [
                (f"Matters for {name}", listed(found, MOST_NAMED)),
                (f"Too small to matter for {name}", idle),
                (f"Unclear for {name}", self._unclear(each)),
                (f"Map of {name}", f"good to about ± {error}; one reading scatters by ± {noise} (both 90%)"),
            ]
        return [(label, text) for label, text in rows if text]

    def advice(self) -> list[str]:
        """The sets of aliases in which something is at work."""
        return [
            f"The runs cannot tell {e.label} from {listed(e.aliases)}. At least one of them changes "
            f"{each.outcome.name}, and it takes runs in which they differ to show which."
            for each in self._outcomes
            for e in _alias_sets(each)
        ]

    def verdict(self) -> tuple[bool, str]:
        """Whether to stop, and why."""
        if not self._outcomes or any(check.verdict == "early" for check in self._ranking.checks):
            return False, "Keep going: there are too few results to tell what matters."
        doubted = {name for each in self._outcomes for name in self._factors(each, "unclear")}
        doubted -= {name for each in self._outcomes for name in self._factors(each, "yes")}
        aliased = any(e.set_matters for each in self._outcomes for e in each.terms)
        rough = [each for each in self._outcomes if self._is_rough(each)]
        worst = (rough or self._outcomes)[0].outcome.name
        worth = (
            f"Another {FURTHER_RUNS} runs should cut the error of the map of {worst} "
            f"by {percent(self._maps[worst].gain)}."
        )
        if doubted:
            names = listed(sorted(doubted, key=self._names.index))
            return False, f"Keep going: it is not clear yet whether {names} can be left out. {worth}"
        if aliased or rough:
            why = "some terms cannot be told apart" if aliased else "the map is still rough between the runs"
            return False, f"Keep going: {why}. {worth}"
        onward = 'To find the best setting from the same runs, change the aim to "best".'
        return (
            True,
            f"You can stop: it is clear which parameters matter, and the map is close. {worth} {onward}",
        )

    def _is_rough(self, each: OutcomeEffects) -> bool:
        quality = self._maps[each.outcome.name]
        return quality.error > max(each.regression.noise, FINE_MAP * quality.spread)

    def _factors(self, each: OutcomeEffects, matters: Matters) -> list[str]:
        columns = dict.fromkeys(e.columns[0] for e in each.terms if len(e.columns) == 1)
        return [self._names[j] for j in columns if each.factor_matters(j) == matters]

    def _label(self, e: TermEffect) -> str:
        curved = len(e.columns) > len(set(e.columns))
        return f"the curvature of {self._names[e.columns[0]]}" if curved else e.label

    def _unclear(self, each: OutcomeEffects) -> str:
        open_terms = [e for e in each.terms if e.matters == "unclear" and len(e.columns) == 2]
        curved = [self._names[e.columns[0]] for e in open_terms if len(set(e.columns)) == 1]
        pairs = list(dict.fromkeys(e.term for e in open_terms if len(set(e.columns)) == 2))
        parts = [
            listed(self._factors(each, "unclear"), MOST_NAMED),
            f"the curvature of {listed(curved, 4)}" if curved else "",
            f"the interaction{'s' * (len(pairs) > 1)} {listed(pairs, 4)}" if pairs else "",
        ]
        return "; ".join(filter(None, parts))

    @cached_property
    def _maps(self) -> dict[str, MapQuality]:
        with one_blas_thread():
            return {each.outcome.name: self._quality(each.outcome.name) for each in self._outcomes}

    def _quality(self, name: str) -> MapQuality:
        surrogates, sample = self._ranking.surrogates, self._effects.contrasts.sample
        points, model = sample[:: 1 + len(sample) // MAP_POINTS], surrogates.model(name)
        assert model is not None
        (mean, sd), x = surrogates.outcome(name, points), surrogates.space.features(points)
        planned, removed = PlannedReadings.none(model.surrogate, x, 0.0), 0.0
        for _ in range(FURTHER_RUNS):
            gains = planned.gain(x, 0, "I")
            planned, removed = (
                planned.adding(x[[gains.argmax()]], np.zeros(1, dtype=int)),
                removed + gains.max(),
            )
        left = max(1 - removed / np.mean(model.surrogate.predict(x)[1] ** 2), 0.0)
        return MapQuality(float(np.sqrt(np.nanmean(sd**2))), float(np.nanstd(mean)), 1 - float(np.sqrt(left)))


def _alias_sets(each: OutcomeEffects) -> list[TermEffect]:
    """The first term of each of up to three sets of aliases that have an effect between them."""
    sets: dict[frozenset[str], TermEffect] = {}
    for e in each.terms:
        if e.set_matters:
            sets.setdefault(frozenset([e.label, *e.aliases]), e)
    return list(sets.values())[:3]


@lru_cache(maxsize=1)
def understanding(ranking: Ranking) -> Understanding:
    """The same one for all the parts of a summary."""
    return Understanding(ranking)
