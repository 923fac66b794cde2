"""A campaign file with the true process behind it, and the runs that a lab would get from that process."""

import math
import random
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache, cached_property
from typing import Any

Setting = dict[str, Any]  # by parameter; None where it does not apply

SAMPLE_SIZE = 200


@dataclass
class Response:
    """A measured outcome. Noise and disturbances are added to `shape`, and `link` gives the value."""

    shape: Callable[[Setting], float]  # from about 0 to 1 over the allowed settings
    link: Callable[[float], float]
    noise: float
    reported: tuple[float, float] = (-math.inf, math.inf)  # a reading beyond these is written as a bound
    roughness: Callable[[Setting], float] = lambda setting: 1.0  # a factor on the noise


@dataclass
class Formula:
    parts: tuple[str, ...]  # the measured outcomes that it names
    value: Callable[[dict[str, Any]], float]  # of the settings and those parts, by name
    extent: tuple[float, float] = (-math.inf, math.inf)  # what it can give


@dataclass
class Disturbance:
    outcome: str
    kind: str  # "shift", "drift" or "batch"
    offset: Callable[[int], float]  # by day


@dataclass
class Run:
    setting: Setting
    day: int  # one run is made each day
    status: str = "done"
    cells: dict[str, Any] = field(default_factory=dict)  # the results as they are typed, by header
    noise: dict[str, float] = field(default_factory=dict)  # the true standard deviation, by outcome
    slips: set[str] = field(default_factory=set)  # the outcomes that were mistyped

    def row(self) -> dict[str, Any]:
        return self.setting | self.cells | {"status": self.status}


@dataclass
class Case:
    """Features fill this in. `spec` is all that nextrun is told."""

    seed: int
    features: list[str]
    twin: str
    rng: random.Random
    size: int  # of the history
    spec: dict[str, Any]
    rules: list[Callable[[Setting], bool]] = field(default_factory=list)
    conditions: dict[str, Callable[[Setting], bool]] = field(default_factory=dict)  # each `only_if`
    mixture: tuple[str, ...] = ()  # parameters that add up to 100
    responses: dict[str, Response] = field(default_factory=dict)
    formulas: dict[str, Formula] = field(default_factory=dict)
    replicate_sds: dict[str, str] = field(default_factory=dict)  # for each outcome that is sd(NAME), the name
    fails: Callable[[Setting], bool] = lambda setting: False
    disturbances: list[Disturbance] = field(default_factory=list)
    labels: dict[str, Callable[[int], str]] = field(default_factory=dict)  # lots and dates, by day
    edits: list[Callable[[list[Run]], None]] = field(default_factory=list)  # made to the history
    leaves_pending: bool = False  # whether the first batch that is suggested stays undone
    history: list[Run] = field(default_factory=list)  # in the order of its sheet

    @property
    def parameters(self) -> dict[str, dict[str, Any]]:
        return self.spec["parameters"]

    @property
    def outcomes(self) -> dict[str, dict[str, Any]]:
        return self.spec["outcomes"]

    def having(self, *keys: str) -> list[str]:
        """The parameters and outcomes that have any of these keys."""
        return [name for name, given in (self.parameters | self.outcomes).items() if given.keys() & set(keys)]

    def parts(self, outcome: str) -> tuple[str, ...]:
        """The measured outcomes that it rests on."""
        if outcome in self.formulas:
            return self.formulas[outcome].parts
        return (self.replicate_sds.get(outcome, outcome),)

    def number(self, outcome: str, value: Any) -> float:
        """A grade in words counts as its place among the grades."""
        return self.outcomes[outcome]["values"].index(value) if isinstance(value, str) else value

    def limits(self, outcome: str) -> tuple[float, float]:
        given = self.outcomes[outcome]
        low, high = given.get("min", -math.inf), given.get("max", math.inf)
        return self.number(outcome, low), self.number(outcome, high)

    def extent(self, outcome: str) -> tuple[float, float]:
        """The lowest and highest value that there can be."""
        if outcome in self.formulas:
            return self.formulas[outcome].extent
        if outcome in self.replicate_sds:
            return 0.0, math.inf
        return tuple(self.outcomes[outcome].get("possible", (-math.inf, math.inf)))

    def cost(self, outcome: str, value: float) -> float:
        """Lower is better."""
        goal = self.outcomes[outcome]["goal"]
        return -value if goal == "max" else value if goal == "min" else abs(value - goal)

    def obeys_rules(self, setting: Setting) -> bool:
        return all(rule(setting) for rule in self.rules)

    def draw(self) -> Setting:
        """An allowed setting, at random."""
        while True:
            if "candidates" in self.spec:
                context = {name: _drawn(self.parameters[name], self.rng) for name in self.having("context")}
                return self.rng.choice(self.spec["candidates"]) | context
            setting = {name: _drawn(given, self.rng) for name, given in self.parameters.items()}
            if self.mixture:
                setting = self.balanced(setting, self.mixture[-1])
            setting |= {name: None for name, applies in self.conditions.items() if not applies(setting)}
            if self.obeys_rules(setting):
                return setting

    def balanced(self, setting: Setting, part: str) -> Setting:
        """With this part making up the mixture's total."""
        return setting | {part: 100 - sum(setting[name] for name in self.mixture if name != part)}

    @cached_property
    def sample(self) -> list[Setting]:
        return [self.draw() for _ in range(SAMPLE_SIZE)]

    def surface(self, outcome: str, peaked: bool) -> Callable[[Setting], float]:
        """A hill or a slope over all the parameters, from 0.03 to 0.97 over the sample."""

        @cache
        def coefficient(*names: Any) -> float:
            return random.Random(repr((self.seed, outcome, names))).random()

        def height(setting: Setting) -> float:
            total = 0.0
            for name, given in self.parameters.items():
                value, weight = setting[name], 0.2 + coefficient(name, "weight")
                if value is None or isinstance(value, str):
                    total += 0.4 * weight * coefficient(name, value)
                elif peaked:
                    total -= 3 * weight * (_place(given, value) - 0.15 - 0.7 * coefficient(name, "top")) ** 2
                else:
                    total += math.copysign(weight, coefficient(name, "sign") - 0.3) * _place(given, value)
            return math.exp(total if peaked else total / 2)

        @cache
        def ends() -> tuple[float, float]:
            heights = list(map(height, self.sample))
            return min(heights), max(heights)

        return lambda setting: 0.03 + 0.94 * (height(setting) - ends()[0]) / (ends()[1] - ends()[0])

    def truth(self, outcome: str, setting: Setting, day: int = 0, error: float = 0.0) -> float:
        """The true value on that day. With an `error` on the scale of its shape, a reading of it."""
        if formula := self.formulas.get(outcome):
            return formula.value(setting | {part: self.truth(part, setting, day) for part in formula.parts})
        if name := self.replicate_sds.get(outcome):
            noise = self.responses[name].noise * self.responses[name].roughness(setting)
            return abs(self.truth(name, setting, day, noise) - self.truth(name, setting, day))
        response = self.responses[outcome]
        level = response.shape(setting) + sum(
            d.offset(day) for d in self.disturbances if d.outcome == outcome
        )
        if "possible" in self.outcomes[outcome]:
            level = min(max(level, 0), 1)
        return response.link(level + error)

    def truly_within(self, setting: Setting, day: int, outcomes: list[str]) -> bool:
        """Whether the true values meet the limits of these outcomes."""
        return all(self.limits(o)[0] <= self.truth(o, setting, day) <= self.limits(o)[1] for o in outcomes)

    def quantile(self, outcome: str, share: float) -> float:
        """Of its true values over the allowed settings, as a round number."""
        values = sorted(self.truth(outcome, setting) for setting in self.sample)
        return rounded(values[int(share * len(values))], 3)

    def make(self, setting: Setting, day: int) -> Run:
        """Do the run, and type its results."""
        run = Run(setting, day, cells={header: label(day) for header, label in self.labels.items()})
        if self.fails(setting):
            run.status = "failed"
            return run
        for name, response in self.responses.items():
            given, noise = self.outcomes[name], response.noise * response.roughness(setting)
            has_own_noise = isinstance(given.get("noise"), str)
            if has_own_noise:
                noise *= self.rng.choice([0.5, 1, 3])
            run.noise[name] = abs(self.truth(name, setting, day, noise) - self.truth(name, setting, day))
            if has_own_noise:
                run.cells[given["noise"]] = rounded(run.noise[name], 2)
            for header in given.get("replicates", [name]):
                value = self.truth(name, setting, day, self.rng.gauss(0, noise))
                run.cells[header] = _typed(value, given, response)
        return run


def rounded(value: float, digits: int) -> float:
    return float(f"{value:.{digits}g}")


def _drawn(parameter: dict[str, Any], rng: random.Random) -> Any:
    if "values" in parameter:
        return rng.choice(parameter["values"])
    low, high = parameter["range"]
    if step := parameter.get("step"):
        return low + step * rng.randint(0, int((high - low) / step))
    return rounded(low * (high / low) ** rng.random() if parameter.get("log") else rng.uniform(low, high), 3)


def _place(parameter: dict[str, Any], value: float) -> float:
    """From 0 at its lowest value to 1 at its highest."""
    low, *_, high = parameter.get("range") or parameter["values"]
    return math.log(value / low, high / low) if parameter.get("log") else (value - low) / (high - low)


def _typed(value: float, outcome: dict[str, Any], response: Response) -> Any:
    if "values" in outcome:
        return outcome["values"][value] if isinstance(outcome["values"][0], str) else value
    if value < outcome.get("detection_limit", -math.inf):
        return "n.d."
    low, high = response.reported
    return f"<{low}" if value < low else f">{high}" if value > high else rounded(value, 4)
