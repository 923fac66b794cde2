"""The parameter that failed runs have in common, if there is one."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy.special import gammaln

from nextrun.analysis.ranking import Ranking, thinned
from nextrun.arrays import Bools, Floats, Ints
from nextrun.spec import Parameter
from nextrun.wording import setting_text, with_unit

FALSE_ALARMS = 0.05  # the chance of naming a parameter where runs fail at random
MOST_CUTS, MOST_RUNS = 40, 2000


class Split(NamedTuple):
    words: str  # that pick out the runs
    parameter: Parameter
    inside: Bools


def failure_sentences(ranking: Ranking) -> list[str]:
    """By Fisher's exact test of each level and each cut of a range, with Bonferroni's correction."""
    runs = ranking.whole.runs
    rows = ranking.whole.timeline.order[-MOST_RUNS:]
    failed = runs.failed[rows]
    if failed.all() or not failed.any():
        return []
    splits = list(_splits(ranking, rows))
    chances = [_log_chance(failed, split.inside) for split in splits]
    if not splits or min(chances) > np.log(FALSE_ALARMS / len(splits)):
        return []
    words, parameter, inside = splits[int(np.argmin(chances))]
    scope = f" in the latest {len(rows):,} runs" if len(rows) < runs.finished.sum() else ""
    return [
        f"Failures go with {parameter.name}{scope}: "
        f"{failed[inside].sum():,} of the {inside.sum():,} runs {words} failed, "
        f"and {failed[~inside].sum():,} of the other {(~inside).sum():,}."
    ]


def _splits(ranking: Ranking, rows: Ints) -> Iterator[Split]:
    for parameter in ranking.spec.parameters:
        column = ranking.whole.runs.settings[parameter.name][rows]
        if parameter.categorical:
            levels = sorted(set(column.tolist()) - {None})
            yield from (Split(f"with {level}", parameter, column == level) for level in levels)
            continue
        values = np.unique(column[~np.isnan(column)])
        for i in thinned(np.arange(len(values)), MOST_CUTS):
            text = with_unit(setting_text(values[i]), parameter)
            yield Split(f"at {text} or more", parameter, column >= values[i])
            yield Split(f"at {text} or less", parameter, column <= values[i])


def _log_chance(failed: Bools, inside: Bools) -> float:
    """That as many failures or more would fall inside by chance: the tail of the hypergeometric."""
    size, failures = int(inside.sum()), int(failed.sum())
    counts = np.arange(failed[inside].sum(), min(size, failures) + 1)
    ways = _log_choose(failures, counts) + _log_choose(len(failed) - failures, size - counts)
    return float(np.logaddexp.reduce(ways) - _log_choose(len(failed), np.array(size)))


def _log_choose(n: int, k: Ints) -> Floats:
    return np.asarray(gammaln(n + 1) - gammaln(k + 1) - gammaln(n - k + 1))
