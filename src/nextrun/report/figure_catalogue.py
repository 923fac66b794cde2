"""Every figure: what it is called, how to read it, what it needs and what can be chosen."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

from nextrun.report import (
    effect_charts,
    front_charts,
    head_start_charts,
    maps,
    model_charts,
    run_charts,
    window_map,
)
from nextrun.report.curve_chart import curve_chart, run_choices
from nextrun.report.scene import Scene
from nextrun.report.style import Chart
from nextrun.spec import Outcome
from nextrun.surrogates import shifts_of

WINDOW = "The operating window"
RESULTS, RUNS, EFFECTS, MAPS, CHECKS = "Results", "Runs", "Effects", "Maps", "Model checks"


@dataclass(frozen=True)
class Option:
    name: str
    label: str
    choices: tuple[str, ...]
    default: str
    by_outcome: dict[str, str] = field(default_factory=dict)  # where the default depends on the outcome


@dataclass(frozen=True)
class Entry:
    """A figure that can be drawn for this campaign."""

    name: str
    title: str
    caption: str
    section: str
    options: tuple[Option, ...]


@dataclass(frozen=True)
class Need:
    text: str
    met: Callable[[Scene], object]


@dataclass(frozen=True)
class Kind:
    title: str
    caption: str
    section: str
    draw: Callable[..., Chart]
    needs: tuple[Need, ...]
    options: Callable[[Scene], list[Option]] = lambda scene: []


def _choice(name: str, label: str, choices: list[str]) -> list[Option]:
    return [Option(name, label, tuple(choices), choices[0])]


def _axes(scene: Scene, choices: list[str], leading: list[str]) -> list[Option]:
    x, y, *_ = [name for name in scene.index if name in leading[:2]] + choices[len(scene.index) :]
    return [Option("x", "Across", tuple(choices), x), Option("y", "Up", tuple(choices), y)]


def _plane(scene: Scene, leading: list[str]) -> list[Option]:
    return _axes(scene, list(scene.index), leading)


def _line(scene: Scene, leading: list[str]) -> list[Option]:
    return [Option("parameter", "Parameter", tuple(scene.leading), leading[0])]


def _per_outcome(
    scene: Scene,
    outcomes: Sequence[Outcome],
    axes: Callable[[Scene, list[str]], list[Option]],
    leading: Callable[[Scene, str], list[str]] = Scene.leading_for,
) -> list[Option]:
    """A choice of outcome, and axes that open on the parameters which matter to it."""
    names = [outcome.name for outcome in outcomes]
    each = [axes(scene, leading(scene, name)) for name in names]
    return _choice("outcome", "Outcome", names) + [
        replace(alike[0], by_outcome={name: o.default for name, o in zip(names, alike, strict=True)})
        for alike in zip(*each, strict=True)
    ]


def _pair(scene: Scene) -> list[Option]:
    outcomes = [scene.outcomes[name] for name in effect_charts.with_effects(scene)]
    outcome, x, y = _per_outcome(scene, outcomes, _plane, effect_charts.strongest_pair)
    return [outcome, x, replace(y, label="A line for each")]


def _window_plane(scene: Scene) -> list[Option]:
    names = window_map.ranged(scene)
    leading = window_map.narrowest(scene)[:2]
    x, y = (name for name in names if name in leading)
    return [Option("x", "Across", tuple(names), x), Option("y", "Up", tuple(names), y)]


def _checkable(scene: Scene) -> list[str]:
    return [o.name for o in scene.ranking.modelled if len(scene.surrogates.measured(o.name)) >= 3]


def _shifted(scene: Scene) -> list[str]:
    return [outcome.name for outcome in scene.spec.measured if shifts_of(scene.surrogates, outcome)]


def _curves(scene: Scene) -> list[str]:
    measured = scene.surrogates.measured
    return [name for name, curve in scene.spec.curves.items() if any(len(measured(p)) for p in curve.points)]


def _limited(scene: Scene) -> list[str]:
    return [outcome.name for outcome in scene.spec.limits if len(scene.surrogates.measured(outcome.name))]


def _any_axes(scene: Scene) -> list[Option]:
    outcomes = [
        outcome.name for outcome in sorted(scene.spec.shown, key=lambda outcome: outcome.goal is None)
    ]
    axes = _axes(scene, [*scene.index, *outcomes], scene.leading)
    return axes + _choice("colour", "Colour by", ["state", "batch"])


A_RUN = Need("a run", lambda scene: len(scene.shown))
A_BEST = Need("a goal and a feasible run", lambda scene: scene.spec.objectives and len(scene.ranking.best))
SEVERAL_GOALS = Need("two or more objectives", lambda scene: len(scene.spec.objectives) > 1)
A_PLANE = Need("two or more parameters", lambda scene: len(scene.index) > 1)
A_MODEL = Need("a measured goal or limit", lambda scene: scene.ranking.modelled)
AN_EFFECT = Need("a few runs with different results", effect_charts.with_effects)
GAINS = Need('an aim other than "learn"', lambda scene: scene.spec.aim != "learn")
ALL_MODELS = Need("a result for every goal and limit", lambda scene: scene.ranking.informed)
A_RISK = Need(
    "a failed run, or a result for every goal and limit where there are limits",
    lambda scene: scene.ranking.informed if scene.spec.limits else scene.runs.failed.any(),
)

KINDS = {
    "window": Kind(
        "The window on the probability map",
        "The probability that the true outcomes meet every limit. The rectangle lies well inside the "
        "contours where it has to leave room for the ranges of the other parameters.",
        WINDOW,
        window_map.window_map,
        (Need("a window with two or more ranges", lambda scene: len(window_map.ranged(scene)) > 1),),
        _window_plane,
    ),
    "curves": Kind(
        "Curves",
        "The measured curves, and the one that is predicted for a run's settings. "
        "About 9 in 10 readings there should lie in the band.",
        RESULTS,
        curve_chart,
        (Need("a measured curve", _curves),),
        lambda scene: (
            _choice("outcome", "Curve", _curves(scene)) + _choice("shown", "Run", run_choices(scene))
        ),
    ),
    "front": Kind(
        "The trade-off",
        "Choose from the Pareto front: no other run beats these in every objective.",
        RESULTS,
        front_charts.front_chart,
        (SEVERAL_GOALS, A_BEST),
    ),
    "front_settings": Kind(
        "Settings of the best runs",
        "Where the best lie among all the settings tried.",
        RESULTS,
        front_charts.front_settings_chart,
        (A_BEST,),
    ),
    "progress": Kind(
        "Progress",
        "The best feasible result after each run. With several objectives it is the hypervolume, "
        "which grows whenever the front improves.",
        RESULTS,
        run_charts.progress_chart,
        (A_BEST,),
    ),
    "runs": Kind(
        "Where the runs were",
        "A run is feasible if it did not fail and is within every limit and rule.",
        RUNS,
        run_charts.runs_chart,
        (A_RUN,),
        _any_axes,
    ),
    "limits": Kind(
        "Runs against a limit",
        "A run within this limit can still miss another.",
        RUNS,
        run_charts.limit_chart,
        (Need("a result for a limited outcome", _limited),),
        lambda scene: _choice("outcome", "Outcome", _limited(scene)),
    ),
    "shifts": Kind(
        "Shifts and drift",
        "Each reading, less what its settings would give today. The line is the change that was found.",
        RUNS,
        model_charts.shift_chart,
        (Need("a shift or drift in the readings", _shifted),),
        lambda scene: _choice("outcome", "Outcome", _shifted(scene)),
    ),
    "batch_spread": Kind(
        "Spread within each batch",
        "Runs far apart explore. Runs close together refine one spot.",
        RUNS,
        run_charts.spread_chart,
        (Need("a batch of two or more runs", lambda scene: len(run_charts.shared_batches(scene))),),
    ),
    "effects": Kind(
        "Effects",
        "The change from the low end of each range to the high end, with a 90% interval. "
        "a:b is an interaction, and a:a is curvature.",
        EFFECTS,
        effect_charts.effects_chart,
        (AN_EFFECT,),
        lambda scene: _choice("outcome", "Outcome", effect_charts.with_effects(scene)),
    ),
    "main_effects": Kind(
        "Main effects",
        "The outcome along each parameter, averaged over all the others, with a 90% band.",
        EFFECTS,
        effect_charts.main_effects_chart,
        (AN_EFFECT,),
        lambda scene: _choice("outcome", "Outcome", effect_charts.with_effects(scene)),
    ),
    "interaction": Kind(
        "Interaction",
        "Where the lines are not parallel, the effect of one parameter depends on the other.",
        EFFECTS,
        effect_charts.interaction_chart,
        (A_PLANE, AN_EFFECT),
        _pair,
    ),
    "importance": Kind(
        "Which parameters matter",
        "The share of the predicted variation in which each has a part. "
        "An interaction counts for every parameter in it. Failed runs have a bar once they show a pattern.",
        EFFECTS,
        model_charts.importance_chart,
        (A_PLANE, A_MODEL),
    ),
    "explained_variance": Kind(
        "Directions that the search uses",
        "The share of the outcomes' change that lies along each principal component.",
        EFFECTS,
        model_charts.components_chart,
        (Need('search = "pca"', lambda scene: scene.spec.method.search == "pca"), A_BEST),
    ),
    "slice": Kind(
        "One parameter at a time",
        "The band is for the true value; single readings scatter more. "
        "Below it, from 0 to 1: what a run there is expected to gain (EI) "
        "and, with one objective, what it would teach about the best settings (IECI).",
        EFFECTS,
        model_charts.slice_chart,
        (A_MODEL,),
        lambda scene: _per_outcome(scene, scene.predicted, _line),
    ),
    "prediction": Kind(
        "Prediction",
        "The model's best estimate. It is least sure far from the runs.",
        MAPS,
        maps.prediction_map,
        (A_PLANE, A_MODEL),
        lambda scene: _per_outcome(scene, scene.predicted, _plane),
    ),
    "uncertainty": Kind(
        "Uncertainty",
        "The standard deviation of that estimate, without the noise of a measurement.",
        MAPS,
        maps.uncertainty_map,
        (A_PLANE, A_MODEL),
        lambda scene: _per_outcome(scene, scene.ranking.modelled, _plane),
    ),
    "feasibility": Kind(
        "Chance of a feasible run",
        "The probability that a run does not fail and reads within every limit.",
        MAPS,
        maps.feasibility_map,
        (A_PLANE, A_RISK),
        lambda scene: _plane(scene, scene.leading_for_feasibility),
    ),
    "safe_set": Kind(
        "The safe set",
        "Safe mode suggests runs only from here. It grows outward from runs that were measured as safe.",
        MAPS,
        maps.safe_map,
        (A_PLANE, Need("a safety limit", lambda scene: scene.spec.safety_limits), ALL_MODELS),
        lambda scene: _plane(scene, scene.leading_for(*(o.name for o in scene.spec.safety_limits))),
    ),
    "acquisition": Kind(
        "Where a run is worth most",
        "The score by which the next run is chosen, from the lowest on this map (0) to the highest (1).",
        MAPS,
        maps.acquisition_map,
        (A_PLANE, GAINS, ALL_MODELS),
        lambda scene: _plane(scene, scene.leading),
    ),
    "head_starts": Kind(
        "How much each head start helps",
        "At 1 it rises and falls as this campaign's model does, at 0 it says nothing, at -1 the opposite.",
        CHECKS,
        head_start_charts.head_start_chart,
        (Need("a head start, and a few results to test it", head_start_charts.helped_outcomes),),
        lambda scene: _choice("outcome", "Outcome", head_start_charts.helped_outcomes(scene)),
    ),
    "leave_one_out": Kind(
        "Predicted against measured",
        "Each run is predicted from all the others. About 9 in 10 intervals should cross the line.",
        CHECKS,
        model_charts.check_chart,
        (Need("three results", _checkable),),
        lambda scene: _choice("outcome", "Outcome", _checkable(scene)),
    ),
}
