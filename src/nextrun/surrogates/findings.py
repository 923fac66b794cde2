"""What the models found in the readings, in words: those set aside, shifts and drift."""

from dataclasses import dataclass

import numpy as np

from nextrun import tuning
from nextrun.arrays import Floats, Ints
from nextrun.models import Block, Drift, Effect, OutcomeModel, one_blas_thread
from nextrun.spec import Outcome
from nextrun.surrogates.predictive import Z90
from nextrun.surrogates.surrogates import Surrogates
from nextrun.wording import MEASURED_DIGITS, SPREAD_DIGITS, amount, change_text, listed, number

MOST_DETAILED = 4  # slips of one outcome
MOST_NAMED = 40


@dataclass(frozen=True)
class Slip:
    """A reading that the other runs contradict."""

    outcome: Outcome
    row: int
    value: float
    expected: float
    sd: float

    @property
    def grounds(self) -> str:
        outcome, meant = self.outcome, min(_mistypings(self.value), key=lambda x: abs(x - self.expected))
        text = (
            f"{outcome.name} is {amount(self.value, outcome, MEASURED_DIGITS)}, but the other runs point to "
            f"{number(self.expected, 3)} ± {amount(Z90 * self.sd, outcome, SPREAD_DIGITS)}."
        )
        fits = abs(meant - self.expected) < min(5 * self.sd, abs(self.value - self.expected) / 4)
        return f"{text} Was it {number(meant, MEASURED_DIGITS)}?" if fits else text


@dataclass(frozen=True, eq=False)
class Shift:
    """An effect that is beyond reasonable doubt."""

    outcome: Outcome
    effect: Effect
    rows: Ints  # oldest first
    offsets: Floats  # what it added to their readings, beside today's, in the outcome's units
    sentence: str


def slips_of(surrogates: Surrogates, outcome: Outcome, model: OutcomeModel | None = None) -> list[Slip]:
    model = model or surrogates.model(outcome.name)
    if model is None or not model.slips.any():
        return []
    rows = surrogates.measured(outcome.name)[model.slips]
    with one_blas_thread():
        means, sds = model.scale.moments(*model.instead_of_slips(), outcome.possible)
    columns = (rows, surrogates.values(outcome.name)[rows], means, sds)
    return [Slip(outcome, *row) for row in zip(*(column.tolist() for column in columns), strict=True)]


def shifts_of(surrogates: Surrogates, outcome: Outcome) -> list[Shift]:
    if (model := surrogates.model(outcome.name)) is None:
        return []
    kept, found = surrogates.kept(outcome.name), []
    order = np.argsort(-surrogates.timeline.age[kept], kind="stable")
    for effect, odds in model.odds.items():
        if odds >= tuning.TOLD_ODDS:
            # Under a warp, the size of a shift depends on the level, so it is that of the later runs.
            level = np.median(model.y[order[len(order) // 2 :]], keepdims=True)
            offsets = np.subtract(
                *map(model.scale.from_latent, (level + model.offsets[effect][order], level))
            )
            sentence = _shift_text(surrogates, outcome, effect, kept[order], offsets)
            found.append(Shift(outcome, effect, kept[order], offsets, sentence))
    return found


def findings(surrogates: Surrogates) -> list[str]:
    """For as long as they hold, of every outcome with a goal or a limit."""
    sentences = []
    for outcome in surrogates.spec.steering:
        sentences += _slip_texts(surrogates, slips_of(surrogates, outcome))
        sentences += [shift.sentence for shift in shifts_of(surrogates, outcome)]
    return sentences


def _slip_texts(surrogates: Surrogates, slips: list[Slip]) -> list[str]:
    numbers = [surrogates.runs.number[slip.row] for slip in slips]
    if len(slips) > MOST_DETAILED:
        return [
            f"Set aside as outliers: {slips[0].outcome.name} in runs {listed(numbers, MOST_NAMED)}, which "
            "the other runs contradict. Correct a mistake, or repeat a run to confirm it."
        ]
    texts = [
        f"Set aside as an outlier: run {n}, where {s.grounds}" for n, s in zip(numbers, slips, strict=True)
    ]
    if texts:
        texts[-1] += " Correct a mistake, or repeat the run to confirm it."
    return texts


def _shift_text(surrogates: Surrogates, outcome: Outcome, effect: Effect, rows: Ints, offsets: Floats) -> str:
    name, numbers, blocks = outcome.name, surrogates.runs.number[rows], ["batch", *surrogates.runs.blocks]
    if isinstance(effect, Drift):
        way = "down" if offsets[0] > 0 else "up"
        size = change_text(offsets[0], outcome)
        return f"{name} has drifted {way} by about {size} since run {numbers[0]}. Predictions are for today."
    if isinstance(effect, Block) and effect.fresh:
        block = blocks[effect.column] if effect.column or surrogates.runs.dates is None else "day"
        size = change_text(float(offsets.std()), outcome)
        return f"{name} varies by about ± {size} from one {block} to another. Runs are compared without that."
    last = np.flatnonzero(offsets)[-1] if offsets.any() else 0
    first = min(last + 1, len(rows) - 1)
    levels = surrogates.timeline.blocks[rows[[last, first]], 1:]
    changed = [block for block, (old, new) in zip(blocks[1:], levels.T, strict=True) if old != new]
    size, way = change_text(offsets[last], outcome), "lower" if offsets[last] > 0 else "higher"
    where = f", where the {listed(changed)} changed" if changed else ""
    return f"{name} has been about {size} {way} since run {numbers[first]}{where}. Predictions are for today."


def _mistypings(value: float) -> list[float]:
    """What a reading would have been but for a lost sign, a moved point, or its first two digits swapped."""
    first, _, second, *rest = list(f"{abs(value):.12e}")
    swapped = [float(np.copysign(float(f"{second}.{first}{''.join(rest)}"), value))]
    moved = [value * 10.0**power for power in (-3, -2, -1, 1, 2, 3)]
    return [-value, *moved, *(swapped if second != "0" else [])]
