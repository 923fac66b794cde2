"""What to do next, in plain sentences, the most urgent first."""

from nextrun.analysis.best import passed_over
from nextrun.analysis.cross_validation import trust_sentences
from nextrun.analysis.failures import failure_sentences
from nextrun.analysis.findings import finding_sentences
from nextrun.analysis.operating import operating_point
from nextrun.analysis.ranking import Ranking
from nextrun.analysis.reliance import settings_text
from nextrun.analysis.stopping import Gain
from nextrun.analysis.typos import typo_sentences
from nextrun.analysis.understanding import understanding
from nextrun.analysis.waiting import waiting_sentences
from nextrun.safety import safety_warnings
from nextrun.wording import counted, listed


def advice(ranking: Ranking, gain: Gain) -> list[str]:
    if not ranking.whole.runs.finished.any():
        return [_first_step(ranking)]
    surrogates = ranking.surrogates
    sentences = [
        *safety_warnings(surrogates),
        *typo_sentences(surrogates),
        *finding_sentences(surrogates, ranking.findings),
    ]
    sentences += failure_sentences(ranking)
    if surrogates.unmeasured and ranking.runs.done.any():
        sentences.append(f"There is no result yet for {listed(o.name for o in surrogates.unmeasured)}.")
    sentences += understanding(ranking).advice() if ranking.spec.aim == "learn" else []
    sentences += waiting_sentences(ranking)
    sentences += [*operating_point(ranking).advice(), *passed_over(ranking), gain.sentence]
    if ranking.fixed and not (ranking.in_view & ranking.runs.done).any():
        sentences.append(f"Do not rely on predictions for {settings_text(ranking.fixed)}: no run is near it.")
    else:
        sentences += trust_sentences(ranking.checks)
    if ranking.assumed and ranking.informed:
        sentences.append(f"Estimates are for {settings_text(ranking.assumed)}, as in the latest run.")
    return sentences


def next_step(ranking: Ranking, gain: Gain) -> str:
    """The one thing to do now. A warning about safety comes before all else."""
    if not ranking.whole.runs.finished.any():
        return _first_step(ranking)
    return next(iter(safety_warnings(ranking.surrogates)), "") or _pending_step(ranking) or gain.sentence


def _pending_step(ranking: Ranking) -> str:
    pending = int(ranking.whole.runs.pending.sum())
    return f"Do the {counted(pending, 'pending run')} and record the results." if pending else ""


def _first_step(ranking: Ranking) -> str:
    if step := _pending_step(ranking):
        return step
    if ranking.spec.safety_limits:
        return "Record at least one run that is known to be safe, then ask for suggestions."
    if ranking.spec.related:
        return "Ask for suggestions. The first ones already use the related runs."
    return "Record any earlier data that you have, then ask for suggestions."
