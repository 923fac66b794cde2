"""The table of features. Each is a function that adds itself to a case.

They are applied in the order in which they stand here: the settings, the outcomes, the readings, the history.
Every case starts with the parameters `heat` and `hours`, and the goal of a high `output`.
"""

import math
from collections.abc import Callable, Sequence
from datetime import date, timedelta
from itertools import product
from typing import Any, NamedTuple

from benchmarks.audit import exports
from benchmarks.audit.truth import Case, Disturbance, Formula, Response, Run, rounded


class Feature(NamedTuple):
    add: Callable[[Case], None]
    excludes: tuple[str, ...]  # features that the docs refuse beside it, or that would undo it
    weight: float  # how often it is drawn


FEATURES: dict[str, Feature] = {}


def feature(excludes: str = "", weight: float = 1) -> Callable[[Callable[[Case], None]], Any]:
    def register(add: Callable[[Case], None]) -> Callable[[Case], None]:
        FEATURES[add.__name__] = Feature(add, tuple(excludes.split()), weight)
        return add

    return register


def measure(
    case: Case, name: str, link: Callable[[float], float], peaked: bool = False, **keys: Any
) -> dict[str, Any]:
    """Add a measured outcome, and give its keys."""
    case.responses[name] = Response(case.surface(name, peaked), link, case.rng.choice([0.005, 0.015, 0.03]))
    case.outcomes[name] = keys
    return keys


def _compute(case: Case, name: str, text: str, formula: Formula, **keys: Any) -> dict[str, Any]:
    case.formulas[name] = formula
    case.outcomes[name] = {"formula": text, **keys}
    return case.outcomes[name]


def _any_amount(case: Case, *keys: str) -> str:
    """A measured outcome that is no grade, and has none of these keys."""
    return case.rng.choice([name for name in case.responses if name not in case.having("values", *keys)])


def _disturb(case: Case, kind: str, pattern: Callable[[int], float]) -> None:
    size = case.rng.choice([-1, 1]) * case.rng.uniform(0.1, 0.3)
    case.disturbances.append(Disturbance(_any_amount(case), kind, lambda day: size * pattern(day)))


def _done(history: list[Run]) -> list[Run]:
    return [run for run in history if run.status == "done"]


# The size of the history


@feature(weight=2)
def long_history(case: Case) -> None:
    """Long enough for the advice to stop."""
    case.size = case.rng.randint(28, 34)


@feature("long_history", weight=0.5)
def first_runs(case: Case) -> None:
    case.size = case.rng.randint(1, 4)


# Settings


@feature()
def category(case: Case) -> None:
    case.parameters["solvent"] = {"values": ["ether", "ketone", "water"]}


@feature("category", weight=0.5)
def other_levels(case: Case) -> None:
    category(case)
    case.spec["sheet"]["other_levels"] = {"solvent": ["benzene"]}

    def edit(history: list[Run]) -> None:
        history[0] = case.make(history[0].setting | {"solvent": "benzene"}, history[0].day)

    case.edits.append(edit)


@feature(weight=0.5)
def descriptors(case: Case) -> None:
    levels = ["amine", "carbene", "phosphine", "thiol"]
    table = [{"ligand": level, "angle": case.rng.random(), "charge": case.rng.random()} for level in levels]
    case.parameters["ligand"] = {"values": levels, "descriptors": table}


@feature("candidates", weight=0.7)
def level_properties(case: Case) -> None:
    """In a rule, a condition, a limit on the settings and a formula of a measured outcome."""
    fees = {"carbon": 2.0, "silica": 0.5, "titania": 7.5, "zeolite": 30.0}
    table = [{"support": level, "fee": fee, "pores": case.rng.random()} for level, fee in fees.items()]
    case.parameters["support"] = {"values": list(fees), "descriptors": table}
    case.spec["rules"].append("support.fee < 20")
    case.rules.append(lambda s: fees[s["support"]] < 20)
    case.parameters["washes"] = {"range": [1, 4], "only_if": "support.fee > 1"}
    case.conditions["washes"] = lambda s: fees[s["support"]] > 1
    case.formulas["bill"] = Formula((), lambda v: fees[v["support"]] * v["hours"])
    case.outcomes["bill"] = {"formula": "support.fee * hours", "max": 100.0005}
    case.formulas["worth"] = Formula(("output",), lambda v: v["output"] / fees[v["support"]])
    case.outcomes["worth"] = {"formula": "output / support.fee"}


@feature(weight=0.3)
def molecules(case: Case) -> None:
    case.parameters["reagent"] = {"values": ["CCO", "CCCCN", "c1ccccc1O"], "smiles": True}


@feature()
def steps(case: Case) -> None:
    case.parameters["heat"]["step"] = case.rng.choice([0.5, 2, 5])


@feature()
def listed_values(case: Case) -> None:
    case.parameters["hours"] = {"values": [2, 5, 10, 20]}


@feature()
def log_parameter(case: Case) -> None:
    case.parameters["loading"] = {"range": [0.01, 10], "log": True}


@feature()
def mixture(case: Case) -> None:
    case.mixture = ("resin", "filler", "binder")
    case.parameters.update({name: {"range": [10, 60], "step": 1} for name in case.mixture})
    case.spec["rules"].append("resin + filler + binder == 100")
    case.rules.append(lambda s: abs(s["resin"] + s["filler"] + s["binder"] - 100) < 1e-6)
    case.rules.append(lambda s: 10 <= s["binder"] <= 60)


@feature()
def only_if(case: Case) -> None:
    case.parameters["additive"] = {"values": ["plain", "wax"]}
    case.parameters["dose"] = {"range": [1, 5], "only_if": "additive != 'plain'"}
    case.conditions["dose"] = lambda s: s["additive"] != "plain"


@feature(weight=1.5)
def context(case: Case) -> None:
    case.parameters["feed"] = {"range": [1, 9], "context": True}


@feature()
def per_batch(case: Case) -> None:
    case.parameters["hours"]["per_batch"] = True


@feature(weight=1.5)
def max_change(case: Case) -> None:
    case.parameters["heat"]["max_change"] = case.rng.choice([5, 20])


@feature()
def tolerance(case: Case) -> None:
    case.parameters["heat"]["tolerance"] = case.rng.choice([1, 4])


@feature(weight=0.5)
def guess(case: Case) -> None:
    case.parameters["heat"]["guess"] = case.rng.choice([70, 100, 130])


@feature("safe_limit safe_formula")
def cheap_runs(case: Case) -> None:
    case.parameters["scale"] = {"values": ["bench", "pilot"], "final": "pilot", "run_cost": [1, 10]}


@feature()
def rule(case: Case) -> None:
    case.spec["rules"].append("heat + 3 * hours <= 170")
    case.rules.append(lambda s: s["heat"] + 3 * s["hours"] <= 170 + 1e-9)


@feature("aim_window")
def candidates(case: Case) -> None:
    observed = case.having("context")
    rows = [{name: value for name, value in case.draw().items() if name not in observed} for _ in range(60)]
    case.spec["candidates"] = rows


@feature(weight=0.5)
def repeats(case: Case) -> None:
    case.spec["repeats"] = True


# Outcomes


@feature()
def narrow_peak(case: Case) -> None:
    """The last runs find a peak that the earlier ones give no hint of."""
    response, top = case.responses["output"], case.draw()
    broad = response.shape

    def shape(s: dict[str, Any]) -> float:
        distance = math.hypot((s["heat"] - top["heat"]) / 8, (s["hours"] - top["hours"]) / 2)
        peak = math.exp(-(distance**2))
        return 0.4 * broad(s) * (1 - peak) + 0.97 * peak

    def edit(history: list[Run]) -> None:
        history[-1] = case.make(top, history[-1].day)

    response.shape = shape
    case.edits.append(edit)


@feature(weight=3)
def possible(case: Case) -> None:
    case.outcomes["output"]["possible"] = [0, 100]


@feature(weight=3)
def limit(case: Case) -> None:
    keys = measure(case, "impurity", lambda level: 1 + 4 * level)
    keys["max"] = case.quantile("impurity", 0.7)


@feature()
def band(case: Case) -> None:
    keys = measure(case, "grain", lambda level: 150 + 200 * level)
    keys.update(min=case.quantile("grain", 0.1), max=case.quantile("grain", 0.85))


@feature(weight=3)
def safe_limit(case: Case) -> None:
    keys = measure(case, "wall", lambda level: 90 + 80 * level, safety=True)
    keys["max"] = case.quantile("wall", 0.85)


@feature()
def passes(case: Case) -> None:
    measure(case, "stable", lambda level: int(level < 0.6), values=["fail", "pass"], min="pass")


@feature()
def grades(case: Case) -> None:
    measure(case, "finish", lambda level: 1 + (level > 0.25) + (level > 0.6), values=[1, 2, 3], min=2)


@feature(weight=0.5)
def kept_outcome(case: Case) -> None:
    measure(case, "density", lambda level: 2 + level, unit="kg")


@feature()
def several_goals(case: Case) -> None:
    measure(case, "energy", lambda level: 20 + 50 * level, goal="min")


@feature("several_goals")
def weights(case: Case) -> None:
    several_goals(case)
    case.outcomes["energy"]["weight"] = 3


@feature()
def target(case: Case) -> None:
    case.outcomes["output"]["goal"] = case.quantile("output", 0.6)


@feature("target possible detection_limit")
def decades(case: Case) -> None:
    """An outcome that spans four decades, with nothing said."""
    case.responses["output"].link = lambda level: 10 ** (4 - 4 * level)
    case.outcomes["output"]["goal"] = "min"


@feature("decades target possible detection_limit")
def log_outcome(case: Case) -> None:
    decades(case)
    case.outcomes["output"]["log"] = True


@feature("target decades log_outcome", weight=1.5)
def formula_goal(case: Case) -> None:
    del case.outcomes["output"]["goal"]
    _compute(
        case, "pace", "output / hours", Formula(("output",), lambda v: v["output"] / v["hours"]), goal="max"
    )


@feature("target decades log_outcome formula_goal limits_only")
def matching_goal(case: Case) -> None:
    """The distance of two readings from what is wanted of them."""
    del case.outcomes["output"]["goal"]
    measure(case, "gloss", lambda level: 10 + 80 * level)
    output, gloss = (case.quantile(name, 0.6) for name in ("output", "gloss"))
    formula = Formula(
        ("output", "gloss"), lambda v: math.hypot(v["output"] - output, v["gloss"] - gloss), (0, math.inf)
    )
    _compute(case, "miss", f"sqrt((output - {output}) ** 2 + (gloss - {gloss}) ** 2)", formula, goal="min")


@feature(weight=1.5)
def formula_limit(case: Case) -> None:
    measure(case, "monomer", lambda level: 0.5 + 2 * level)
    measure(case, "dimer", lambda level: 0.2 + level)
    formula = Formula(("monomer", "dimer"), lambda v: v["monomer"] + v["dimer"])
    keys = _compute(case, "residue", "monomer + dimer", formula)
    keys["max"] = case.quantile("residue", 0.7)


@feature()
def safe_formula(case: Case) -> None:
    measure(case, "acidity", lambda level: 4 + 6 * level)
    formula = Formula(("acidity",), lambda v: abs(v["acidity"] - 7), (0, math.inf))
    keys = _compute(case, "imbalance", "abs(acidity - 7)", formula, safety=True)
    keys["max"] = case.quantile("imbalance", 0.85)


@feature(weight=0.7)
def scatter_limit(case: Case) -> None:
    """The scatter of four replicates changes fivefold over the settings, and has a limit."""
    measure(case, "firmness", lambda level: 40 + 30 * level, replicates=["F1", "F2", "F3", "F4"])
    roughness = case.surface("roughness", peaked=False)
    case.responses["firmness"].roughness = lambda setting: 5 ** (roughness(setting) - 0.5)
    case.replicate_sds["spread"] = "firmness"
    case.outcomes["spread"] = {"formula": "sd(firmness)"}
    case.outcomes["spread"]["max"] = case.quantile("spread", 0.8)


@feature()
def settings_formula(case: Case) -> None:
    keys = _compute(case, "price", "heat * hours / 100", Formula((), lambda v: v["heat"] * v["hours"] / 100))
    keys["max"] = case.quantile("price", 0.8) + 0.0005  # so that no run sits on it


@feature("several_goals weights formula_goal target")
def limits_only(case: Case) -> None:
    keys = case.outcomes["output"]
    side, share = ("min", 0.3) if keys.pop("goal") == "max" else ("max", 0.7)
    keys[side] = case.quantile("output", share)


@feature("limits_only", weight=2)
def aim_window(case: Case) -> None:
    limit(case)
    case.spec["aim"] = "window"


@feature("aim_window")
def aim_learn(case: Case) -> None:
    case.spec["aim"] = "learn"


@feature("decades log_outcome", weight=0.5)
def expect(case: Case) -> None:
    case.outcomes["output"].update(expect="100 * (1 - exp(-k * hours))", constants={"k": [0.01, 1]})


@feature()
def related(case: Case) -> None:
    """Runs on a process that reads lower, or on one that has nothing in common."""
    settings = case.sample[:15]
    values = [rounded(0.8 * case.truth("output", s, error=case.rng.gauss(0, 0.03)), 4) for s in settings]
    if case.rng.random() < 0.3:
        case.rng.shuffle(values)
    case.spec["related"] = {"sister": [s | {"output": v} for s, v in zip(settings, values, strict=True)]}


@feature("aim_window aim_learn", weight=0.5)
def method(case: Case) -> None:
    single = ["ei", "ucb", "ieci"] if len(case.having("goal")) == 1 else []
    directions = [] if "candidates" in case.spec else ["pca", "random_embedding"]
    case.spec["method"] = {
        "acquisition": case.rng.choice(["ehvi", "parego", "weighted_sum", *single]),
        "search": case.rng.choice(["full", "trust_region", *directions]),
        "failures": case.rng.choice(["gp", "forest"]),
        "explore": 1,
        "safety_sigmas": 4,
    }
    if case.having("weight"):
        del case.spec["method"]["acquisition"]


# Readings


@feature("decades log_outcome")
def known_noise(case: Case) -> None:
    name = _any_amount(case)
    response = case.responses[name]
    case.outcomes[name]["noise"] = rounded(response.link(response.noise) - response.link(0), 2)


@feature(weight=2)
def replicates(case: Case) -> None:
    name = _any_amount(case)
    case.outcomes[name]["replicates"] = [f"{name}_{letter}" for letter in "abc"]


@feature("known_noise replicates")
def own_noise(case: Case) -> None:
    name = _any_amount(case)
    case.outcomes[name]["noise"] = f"{name}_error"


def _curve(case: Case, name: str, places: Sequence[int]) -> list[str]:
    """Add a curve that rises to a plateau, with a height and a pace that vary. Give its points' names."""
    height, pace = (case.surface(f"{name} {each}", peaked=False) for each in ("height", "pace"))
    for place in places:

        def shape(s: dict[str, Any], share: float = place / places[-1]) -> float:
            return (0.5 + 0.5 * height(s)) * -math.expm1(-share * (1 + 4 * pace(s)))

        case.responses[f"{name}_{place}"] = Response(shape, lambda level: 5 + 90 * level, 0.005)
        case.outcomes[f"{name}_{place}"] = {"curve": name, "place": place}
    return [f"{name}_{place}" for place in places]


@feature("limits_only formula_goal matching_goal related expect")
def matched_curve(case: Case) -> None:
    points, aim = _curve(case, "released", (1, 2, 6)), case.draw()
    wanted = {point: rounded(case.truth(point, aim), 2) for point in points}
    for point, value in wanted.items():
        case.outcomes[point]["wanted"] = value

    def distance(values: dict[str, Any]) -> float:
        return math.dist([values[point] for point in points], wanted.values()) / math.sqrt(len(points))

    del case.outcomes["output"]["goal"]
    _compute(case, "released", "0", Formula(tuple(points), distance, (0, math.inf)), goal="min")


@feature()
def curve_band(case: Case) -> None:
    """In one case of three it is a safety limit."""
    first, _, last = _curve(case, "passing", (2, 4, 8))
    safety = {"safety": True} if case.seed % 3 == 0 and not case.having("final") else {}
    case.outcomes[first].update(min=case.quantile(first, 0.1), **safety)
    case.outcomes[last].update(max=case.quantile(last, 0.85), **safety)


@feature(weight=0.5)
def long_band(case: Case) -> None:
    """A band on so many points is one limit."""
    for point in _curve(case, "cured", range(1, 14)):
        case.outcomes[point]["max"] = case.quantile(point, 0.9)


@feature("first_runs")
def late_points(case: Case) -> None:
    """A limit on a formula of a long curve, whose later half is not yet in for some runs."""
    points = _curve(case, "aged", range(1, 15))
    formula = Formula(("aged_2", "aged_14"), lambda v: v["aged_14"] - v["aged_2"])
    keys = _compute(case, "ageing", "aged_14 - aged_2", formula)
    keys["max"] = case.quantile("ageing", 0.8)

    def edit(history: list[Run]) -> None:
        for run, point in product(_done(history)[len(history) // 2 :], points[7:]):
            run.cells.pop(point, None)

    case.edits.append(edit)


@feature(weight=2.5)
def bounds(case: Case) -> None:
    name, share = _any_amount(case), case.rng.uniform(0.3, 0.7)
    edge = case.quantile(name, share)
    case.responses[name].reported = (edge, math.inf) if case.rng.random() < 0.5 else (-math.inf, edge)


@feature()
def detection_limit(case: Case) -> None:
    name = _any_amount(case, "curve")
    case.outcomes[name]["detection_limit"] = case.quantile(name, 0.35)


@feature(weight=1.5)
def failures(case: Case) -> None:
    case.fails = lambda s: s["heat"] > 125 and s["hours"] > 6


@feature(weight=1.5)
def shift(case: Case) -> None:
    since = int(case.size * case.rng.uniform(0.4, 0.8))
    _disturb(case, "shift", lambda day: day >= since)


@feature(weight=1.5)
def drift(case: Case) -> None:
    _disturb(case, "drift", lambda day: day / max(case.size, 8))


@feature()
def blocks(case: Case) -> None:
    case.spec["sheet"]["blocks"] = ["lot"]
    case.labels["lot"] = lambda day: "ABC"[day // 3 % 3]
    _disturb(case, "batch", lambda day: (0, 0.5, -0.5)[day // 3 % 3])


# The history


@feature()
def repeated_runs(case: Case) -> None:
    def edit(history: list[Run]) -> None:
        for i in range(4, len(history), 4):
            history[i] = case.make(case.rng.choice(history[:i]).setting, history[i].day)

    case.edits.append(edit)


@feature("loose_bounds", weight=3)
def slip(case: Case) -> None:
    """One cell has its decimal point moved, which may be one replicate of several."""
    name = _any_amount(case)
    header = case.outcomes[name].get("replicates", [name])[0]
    factor = 0.1 if "possible" in case.outcomes[name] else case.rng.choice([0.1, 10])

    def edit(history: list[Run]) -> None:
        if exact := [run for run in _done(history) if isinstance(run.cells.get(header), float)]:
            run = case.rng.choice(exact)
            run.cells[header] = rounded(run.cells[header] * factor, 4)
            run.slips.add(name)

    case.edits.append(edit)


@feature()
def loose_bounds(case: Case) -> None:
    """Two readings are bounds that are true and say little, such as <50 where the other runs reach 45."""
    name, sign = _any_amount(case), case.rng.choice("<>")
    header = case.outcomes[name].get("replicates", [name])[0]

    def edit(history: list[Run]) -> None:
        exact = [run for run in _done(history) if isinstance(run.cells.get(header), float)]
        edge = (max if sign == "<" else min)((run.cells[header] for run in exact), default=0)
        for run in exact[:2]:
            run.cells[header] = f"{sign}{edge + 0.01 * abs(edge) * (1 if sign == '<' else -1):.6f}"

    case.edits.append(edit)


@feature("first_runs")
def missing_readings(case: Case) -> None:
    keys = measure(case, "moisture", lambda level: 1 + 2 * level)
    keys["max"] = case.quantile("moisture", 0.8)

    def edit(history: list[Run]) -> None:
        for run in _done(history)[::3]:
            del run.cells["moisture"]

    case.edits.append(edit)


@feature()
def late_limit(case: Case) -> None:
    """None of the earlier runs has its result yet, or only the first two."""
    keys, first = measure(case, "decay", lambda level: 1 + 5 * level), case.rng.choice([0, 0, 2])
    keys["max"] = case.quantile("decay", 0.8)

    def edit(history: list[Run]) -> None:
        for run in _done(history)[first:]:
            del run.cells["decay"]

    case.edits.append(edit)


@feature()
def pending(case: Case) -> None:
    case.leaves_pending = True


@feature()
def dates(case: Case) -> None:
    """The sheet has its newest run first, or is in no order."""
    case.spec["sheet"]["date"] = "made"
    case.labels["made"] = lambda day: str(date(2024, 3, 1) + timedelta(day))
    case.edits.append(case.rng.choice([list.reverse, case.rng.shuffle]))


@feature("own_noise")
def long_export(case: Case) -> None:
    """The earlier runs come with the lab's own names, and a row for each reading."""
    case.spec["sheet"].update(exports.SHEET)
