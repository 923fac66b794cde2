"""What the runs so far say about every setting, in the user's names and units."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from nextrun import tuning
from nextrun.arrays import Bools, Floats, Ints
from nextrun.models import (
    FitRequest,
    Layout,
    LogProbability,
    OutcomeModel,
    forest_classifier,
    gp_classifier,
    model_outcome,
    normal_scores,
    one_blas_thread,
)
from nextrun.models.curve_surrogates import IndependentParts
from nextrun.models.scaling import Logarithm
from nextrun.records import Records, margin, marks
from nextrun.runs import Runs
from nextrun.space.space import Fixed, Space
from nextrun.spec import CurveScore, Outcome, Point, Spec
from nextrun.spec.curves import SHORT_CURVE
from nextrun.spec.model import ReplicateSd
from nextrun.surrogates.curves import CurvePosterior
from nextrun.surrogates.formulas import formula_model, from_latent, worked_out
from nextrun.surrogates.observations import observe
from nextrun.surrogates.predictive import Predictive
from nextrun.surrogates.replicate_sd import ReplicateNoise, observe_sd, with_sampling_error
from nextrun.surrogates.safety_prior import SAFETY_PRIOR
from nextrun.transfer.head_starts import HeadStarts
from nextrun.transfer.levels import Focus, level_of, levels_among
from nextrun.transfer.source_runs import columns_of

BLOCK = 1_000


class Surrogates(Records):
    """Each model is fitted when it is first needed."""

    def __init__(
        self, spec: Spec, runs: Runs, focus: Focus | None = None, space: Space | None = None
    ) -> None:
        super().__init__(spec, runs, focus.whole.space if focus else space)
        self.focus = focus
        self._models: dict[str, OutcomeModel | None] = {}
        self._focused: dict[bytes, Surrogates] = {}

    @property
    def whole(self) -> Records:
        return self.focus.whole if self.focus else self

    def focused(self, fixed: Fixed = None) -> "Surrogates":
        """Of the final level, or the levels that `fixed` names. The other levels' runs become a head start.

        The rows are the same, and those runs count as cancelled.
        """
        return self.at_level(level_of(self.spec, self.space.fixed_features(fixed)))

    def at_level(self, level: Floats) -> "Surrogates":
        """`level` is a point, with NaN for the parameters that are not held."""
        if self.focus or (focus := Focus(self, level)).among.all():
            return self
        if level.tobytes() not in self._focused:
            self._focused[level.tobytes()] = Surrogates(self.spec, focus.runs, focus)
        return self._focused[level.tobytes()]

    @cached_property
    def averaging(self) -> "Surrogates":
        """The same runs as `aim = "learn"` models them."""
        if self.spec.aim == "learn":
            return self
        return Surrogates(replace(self.spec, aim="learn"), self.runs, self.focus, self.space)

    @cached_property
    def head_starts(self) -> HeadStarts:
        return HeadStarts(self.space, self.layout, self.focus.sources if self.focus else [])

    @cached_property
    def curves(self) -> dict[str, CurvePosterior]:
        """Those whose points share a model. Safety and head starts need a model for each point.

        A long curve has too many for that, so only those of its points that bear on safety have their own.
        """
        guarded = {o.entry for o in self.spec.measured_parts(*(o.name for o in self.spec.safety_limits))}
        shared = (
            curve
            for name, curve in self.spec.curves.items()
            if len(curve) > SHORT_CURVE or not (name in guarded or self.head_starts)
        )
        return {curve.name: CurvePosterior(self, curve, self.layout, self._fitted) for curve in shared}

    def kept(self, name: str) -> Ints:
        """The rows of the readings that an outcome's model was fitted to."""
        model = self.model(name)
        return self.measured(name)[model.kept] if model else self.measured(name)

    def set_aside(self, name: str) -> Ints:
        """The rows in which its reading, or that of a part of its formula, is an established outlier."""
        models = ((part.name, self.model(part.name)) for part in self.spec.measured_parts(name))
        rows = [self.measured(part)[model.set_aside] for part, model in models if model and model.outliers]
        return np.unique(np.concatenate([np.empty(0, dtype=int), *rows]))

    @cached_property
    def layout(self) -> Layout:
        spec, features = self.spec, self.space.features
        distinct = spec.candidates is not None or all(parameter.values for parameter in spec.parameters)
        variance = features.variance * ~self.focus.columns if self.focus else features.variance
        shared = columns_of(self.space, np.array([parameter.per_batch for parameter in spec.parameters]))
        listed = distinct and not spec.repeats
        return Layout(
            features.group, variance, features.levels, listed, tuple(np.flatnonzero(shared).tolist())
        )

    def model(self, name: str) -> OutcomeModel | None:
        """None for a formula of the settings, and while it or a part of its formula has no reading."""
        if name not in self._models:
            with one_blas_thread():
                self._models[name] = self._modelled(name)
        return self._models[name]

    def _modelled(self, name: str) -> OutcomeModel | None:
        if name in self.spec.formulas:
            return None
        outcome = self.spec.outcome(name)
        if (curve := self.curves.get(outcome.entry)) and not self.spec.bears_on_safety(name):
            return curve.point(name) if isinstance(outcome, Point) else curve.score(outcome)
        if name not in self.spec.derived:
            return self._fitted(name)
        parts = self.spec.measured_parts(name)
        models = {part.name: model for part in parts if (model := self.model(part.name))}
        return formula_model(self, outcome, models) if len(models) == len(parts) else None

    def _fitted(self, name: str) -> OutcomeModel | None:
        if not len(self.measured(name)):
            return None
        model, outcome = model_outcome(self.fit_request(name)), self.spec.outcome(name)
        if isinstance(outcome, ReplicateSd):
            return with_sampling_error(self, outcome, model)
        return noise.of_new_readings(model) if (noise := self._replicate_noise(outcome)) else model

    def _replicate_noise(self, outcome: Outcome) -> ReplicateNoise | None:
        """Where its scatter has a model anyway, and no noise is stated. Safe mode keeps to one noise."""
        if outcome.noise is not None or self.spec.bears_on_safety(outcome.name):
            return None
        scatter = next((each for each in self.spec.named_sds if each.of == outcome.name), None)
        model = scatter and self.model(scatter.name)
        return ReplicateNoise(self, outcome, model) if model else None

    def fit_request(self, name: str) -> FitRequest:
        """How a measured outcome is to be modelled.

        Safety readings are taken as they are, with no head start, and have a prior of their own. Targets and
        margins are distances, so are not warped.
        """
        outcome = self.spec.outcome(name)
        observations = observe(self, outcome)
        if isinstance(outcome, ReplicateSd):
            observations = observe_sd(self, outcome, observations)
            signed_starts = self.head_starts.signed_starts(outcome, observations, warped=True)
            return FitRequest(self.layout, observations, signed_starts=signed_starts, log=True)
        if noise := self._replicate_noise(outcome):
            observations = noise.of_runs(observations)
        possible = (-math.inf, math.inf) if outcome.values else outcome.extent
        guarded = self.spec.bears_on_safety(name)
        warped = not (guarded or outcome.values or isinstance(outcome.goal, int | float))
        request = FitRequest(
            self.layout, observations, warped, marks(outcome), log=outcome.log, possible=possible
        )
        if guarded:
            return replace(request, prior=SAFETY_PRIOR, dangerous_signs=self.dangerous_signs(outcome))
        signed_starts = self.head_starts.signed_starts(outcome, observations, warped)
        log = outcome.log or (False if outcome.values else None)
        averaged = self.spec.aim == "learn"
        return replace(
            request,
            detect_outliers=True,
            detect_effects=True,
            signed_starts=signed_starts,
            log=log,
            averaged=averaged,
        )

    def dangerous_signs(self, outcome: Outcome) -> tuple[float, ...]:
        """1 if a rise can break a safety limit, and -1 if a fall can. For a part of a formula, both."""
        if outcome in self.spec.measured_parts(*(o.name for o in self.spec.safety_limits if o.formula)):
            return 1.0, -1.0
        return tuple(sign for sign, limit in ((1.0, outcome.max), (-1.0, outcome.min)) if limit is not None)

    @cached_property
    def placeholders(self) -> Bools:
        """For each run, whether it has a wild value that others have too, such as 9999 for no result."""
        found = np.zeros(len(self.runs), dtype=bool)
        for outcome in self.spec.modelled:
            if (model := self.model(outcome.name)) and model.outliers:
                found[self.measured(outcome.name)[[o.place for o in model.outliers if o.placeholder]]] = True
        return found

    @cached_property
    def log_success(self) -> LogProbability | None:
        """A function of features; None while no run has failed. A placeholder counts as a failure."""
        succeeded, finished = self.runs.done & ~self.placeholders, self.runs.finished
        x, succeeded = self.x[finished], succeeded[finished]
        with one_blas_thread():
            if succeeded.all():
                ours = None
            elif self.spec.method.failures == "forest":
                ours = forest_classifier(x, succeeded)
            else:
                ours = gp_classifier(self.layout, x, succeeded)
            return self.head_starts.log_success(ours, x, succeeded)

    def outcome(self, name: str, points: Floats) -> tuple[Floats, Floats]:
        """The mean and standard deviation of the true value."""
        if predictive := self.predictive(name, points):
            return predictive.truth()
        if formula := self.spec.formulas.get(name):
            return formula.evaluate(points), np.zeros(len(points))
        return np.full(len(points), np.nan), np.full(len(points), np.nan)

    def leave_one_out(self, name: str) -> tuple[Ints, Floats, Floats]:
        """The rows that are kept, and for each what the other runs predict, with the noise."""
        if (model := self.model(name)) is None or not model.kept.any():
            return np.empty(0, dtype=int), np.empty(0), np.empty(0)
        with one_blas_thread():
            left_out = Predictive.normal(
                self.spec.outcome(name), model.scale, *model.surrogate.leave_one_out()
            )
        return self.kept(name), *left_out.truth()

    def draws(
        self, names: Sequence[str], points: Floats, count: int, rng: np.random.Generator
    ) -> dict[str, Floats]:
        """Samples of the true values, as count × points. They are joint across points and outcomes."""
        x, measured = self.space.features(points), dict[str, Floats]()
        scores = [o for o in map(self.spec.outcome, names) if o.entry in self.curves and o.formula]
        needed = [*scores, *self.spec.measured_parts(*set(names) - {o.name for o in scores})]
        for name, curve in self.curves.items():
            own = [o.name for o in needed if o.entry == name and not self.spec.bears_on_safety(o.name)]
            if len(curve.rows) and own:
                with one_blas_thread():
                    measured |= curve.draws(own, x, count, rng)
        for part in (part for part in needed if part.name not in measured):
            measured[part.name] = np.full((count, len(x)), np.nan)
            if model := self.model(part.name):
                with one_blas_thread():
                    measured[part.name] = from_latent(
                        part, model.scale, model.surrogate.sample(x, count, rng)
                    )
        shape = (count, len(points))
        return {name: np.broadcast_to(worked_out(self.spec, name, points, measured), shape) for name in names}

    def feasibility(self, points: Floats, noisy: bool = True) -> Floats:
        """The chance that a new run does not fail and reads within every limit; NaN while one has no data.

        With `noisy` off, it is the true values that must be within them.
        """
        with one_blas_thread():
            total = (
                self.log_success(self.space.features(points)) if self.log_success else np.zeros(len(points))
            )
        least = total.copy()
        for outcome in self.spec.limits:
            if predictive := self.predictive(outcome.name, points):
                total += (chance := predictive.log_within_limits(noisy))
                least = np.minimum(least, chance)
            elif formula := self.spec.formulas.get(outcome.name):
                total[~(margin(outcome, formula.evaluate(points)) >= 0)] = -np.inf
            else:
                total += np.nan
        return np.exp(np.minimum(total + self._log_dependence(points, noisy), least))

    def _log_dependence(self, points: Floats, noisy: bool) -> Floats | float:
        """Chances multiply, except for limits that share a part or a curve. Joint samples correct that."""
        limits = [o for o in self.spec.limits if not isinstance(o, CurveScore)]
        parts = {o.name: {part.entry for part in self.spec.measured_parts(o.name)} for o in limits}
        uses = Counter(part for each in parts.values() for part in each)
        tied = [o for o in limits if any(uses[part] > 1 for part in parts[o.name])]
        if not tied or self.unmeasured:
            return 0.0
        shared, found = self.spec.measured_parts(*(o.name for o in tied)), []
        models = [model for part in shared if (model := self.model(part.name))]
        independent = IndependentParts([model.surrogate for model in models])
        for block in np.array_split(points, 1 + len(points) // BLOCK):
            x, scores = self.space.features(block), normal_scores(len(independent.parts))[:, :, None]
            with one_blas_thread():
                terms = zip(independent.parts, scores, strict=True)
                latents = independent.latents([part.marginal(x, noisy).quantile(z) for part, z in terms])
            measured = {
                part.name: from_latent(part, model.scale, latent)
                for part, model, latent in zip(shared, models, latents, strict=True)
            }
            met = np.array([margin(o, worked_out(self.spec, o.name, block, measured)) >= 0 for o in tied])
            least = 0.1 / met.shape[1]
            found.append(
                np.log((met.all(axis=0).mean(axis=0) + least) / (met.mean(axis=1).prod(axis=0) + least))
            )
        return np.concatenate(found)

    def known(self, name: str) -> bool:
        """Whether a prediction may be given: that takes a few settings, and readings that differ."""
        if (parts := self.spec.measured_parts(name)) and not self.spec.outcome(name).values:
            rows = [self.measured(part.name) for part in parts]
            settings = min(len(np.unique(self.space.keys(self.points[some]))) for some in rows)
            varied = any(self.readings(p.name)[some].differ for p, some in zip(parts, rows, strict=True))
            return varied and settings >= min(tuning.FEWEST_SETTINGS, np.prod(self.space.axes.counts))
        return True

    def predict(self, points: Floats) -> dict[str, Floats]:
        """NAME_sd is that of a new measurement, so it includes the noise. Each level answers for itself."""
        columns: dict[str, Floats] = {}
        for level, rows in levels_among(self, points):
            for name, values in self.at_level(level)._predicted(points[rows]).items():
                columns.setdefault(name, np.empty(len(points)))[rows] = values
        return columns

    def _predicted(self, points: Floats) -> dict[str, Floats]:
        columns: dict[str, Floats] = {}
        for outcome in self.spec.outcomes:
            predictive = self.predictive(outcome.name, points)
            value, sd = predictive.reading() if predictive else self.outcome(outcome.name, points)
            unknown = 0.0 if self.known(outcome.name) else np.nan
            columns |= {f"{outcome.name}_predicted": value + unknown, f"{outcome.name}_sd": sd + unknown}
            if outcome.safety:
                columns[f"{outcome.name}_margin"] = margin(self._as_forecast(outcome.name), value) + unknown
        return columns | {"p_feasible": self.feasibility(points)}

    def predictive(self, name: str, points: Floats) -> Predictive | None:
        """None where the outcome has no model."""
        if (model := self.model(name)) is None:
            return None
        return Predictive.of(self._as_forecast(name), model, self.space.features(points))

    def extent(self, name: str) -> tuple[float, float]:
        """The same as the readings give, but an outcome that is modelled by its logarithm is not negative."""
        lowest, highest = super().extent(name)
        outcome = self.spec.outcome(name)
        model = None if outcome.formula or lowest >= 0 else self.model(name)
        return (0.0 if model and isinstance(model.scale.warp, Logarithm) else lowest), highest

    def _as_forecast(self, name: str) -> Outcome:
        """The outcome with what its readings add: that it is an amount, and the room that replicates need.

        A model is of their mean, but each replicate has to keep a safety limit.
        """
        outcome, changes = self.spec.outcome(name), dict[str, object]()
        if outcome.values:
            return outcome
        if not outcome.formula and (extent := self.extent(name)) != outcome.extent:
            changes["possible"] = extent
        if outcome.safety:
            below, above = self.readings(name)[self.runs.finished].reach_of_replicates
            changes["min"] = None if outcome.min is None else outcome.min + below
            changes["max"] = None if outcome.max is None else outcome.max - above
        return outcome.model_copy(update=changes) if changes else outcome
