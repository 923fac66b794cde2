"""Random spaces and rules, and a checker that shares no code with nextrun's.

Each set of rules is built around one setting that meets it, so some setting is always allowed.
The checker has Python evaluate the rule's text on exact fractions of the values as printed.
"""

import random
import re
from decimal import Decimal, localcontext
from fractions import Fraction

LEVELS = ["MeOH", "THF", "DMF", "8-1", "None"]
TOLERANCE = Fraction(1, 10**9)


def _in_decimal(name):
    def function(x):
        with localcontext(prec=80):
            return Fraction(getattr(Decimal(x.numerator) / x.denominator, name)())

    return function


class _Roughly:
    """The right side of an equality, which holds to 1e-9."""

    def __init__(self, value):
        self.value = value

    def __eq__(self, other):
        return abs(other - self.value) <= TOLERANCE


_FUNCTIONS = {
    "F": Fraction,
    "Roughly": _Roughly,
    "exp": _in_decimal("exp"),
    "log": _in_decimal("ln"),
    "sqrt": _in_decimal("sqrt"),
    "nonzero": lambda *values: sum(value != 0 for value in values),
}


def exactly(text, setting):
    """The value of a rule or formula for a setting of floats, ints and strings."""
    code = re.sub(r"'[^']*'|(?<![\w.])(\d+\.?\d*)", lambda m: f"F('{m[1]}')" if m[1] else m[0], text)
    code = re.sub(r"== (-?F\('[\d.]+'\))", r"== Roughly(\1)", code).replace("^", "**")
    values = {name: v if isinstance(v, str) else Fraction(str(v)) for name, v in setting.items()}
    return eval(code, dict(_FUNCTIONS), values)


def faults(campaign, setting):
    """Each rule, range, step or list of values that the setting does not keep to."""
    found = [rule for rule in campaign["rules"] if not exactly(rule, setting)]
    for name, parameter in campaign["parameters"].items():
        value = setting[name]
        if "values" in parameter:
            allowed = value in parameter["values"]
        else:
            low, high = parameter["range"]
            steps = (Fraction(str(value)) - Fraction(str(low))) / Fraction(str(parameter.get("step", 1)))
            allowed = low <= value <= high and ("step" not in parameter or steps.denominator == 1)
        if not allowed:
            found.append(f"{name} = {value}")
    return found


def random_campaign(seed):
    """A campaign's dict, and a setting that meets its rules."""
    rng = random.Random(seed)
    drawn = {f"x{i}": _random_number(rng) for i in range(rng.randint(2, 9))}
    for i in range(rng.choice([0, 0, 1, 2])):
        levels = rng.sample(LEVELS, rng.randint(2, 5))
        drawn[f"c{i}"] = {"values": levels}, rng.choice(levels)
    parameters = {name: parameter for name, (parameter, _) in drawn.items()}
    setting = {name: value for name, (_, value) in drawn.items()}
    writer = _RuleWriter(rng, parameters, setting)
    rules = [writer.true_rule() for _ in range(rng.randint(1, 4))]
    return {
        "seed": seed,
        "rules": rules,
        "parameters": parameters,
        "outcomes": {"y": {"goal": "max"}},
    }, setting


def _random_number(rng):
    kind = rng.choice(["stepped", "stepped", "continuous", "continuous", "listed", "log"])
    if kind == "listed":
        values = sorted(rng.sample([0, 0.1, 0.3, 1, 2, 2.5, 5, 10, 30], rng.randint(2, 6)))
        return {"values": values}, rng.choice(values)
    if kind == "log":
        return {"range": [0.01, rng.choice([1, 100])], "log": True}, rng.choice([0.01, 0.05, 0.2, 0.75])
    low = Decimal(rng.choice(["0", "0", "0", "0.3", "-2", "20"]))
    step, count = Decimal(rng.choice(["0.01", "0.1", "0.25", "0.5", "1", "5"])), rng.choice([3, 10, 40, 200])
    parameter = {"range": [float(low), float(low + step * count)]}
    if kind == "stepped":
        parameter["step"] = float(step)
    return parameter, float(low + step * rng.choice([0, *(rng.randint(0, count) for _ in range(3))]))


def _printed(number):
    return format(Decimal(number.numerator) / number.denominator, "f")


class _RuleWriter:
    def __init__(self, rng, parameters, setting):
        self.rng, self.parameters, self.setting = rng, parameters, setting
        self.numbers = [name for name in parameters if name.startswith("x")]
        self.categories = [name for name in parameters if name.startswith("c")]

    def true_rule(self):
        kinds = [
            self.equality,
            self.inequality,
            self.inequality,
            self.order,
            self.count,
            self.dose,
            self.logic,
        ]
        rule = self.rng.choice(kinds)()
        return rule if exactly(rule, self.setting) else f"not ({rule})"

    def some(self, fewest=2):
        return self.rng.sample(self.numbers, self.rng.randint(fewest, len(self.numbers)))

    def polynomial(self):
        weights = self.rng.choice([[""], ["", "2 * ", "0.1 * ", "0.35 * ", "-1 * "]])
        terms = [self.rng.choice(weights) + name for name in self.some()]
        return " + ".join([*terms[2:], " * ".join(terms[:2])] if self.rng.random() < 0.25 else terms)

    def equality(self):
        left = self.polynomial()
        return f"{left} == {_printed(exactly(left, self.setting))}"

    def inequality(self):
        a, b = self.rng.sample(self.numbers, 2)
        curved = [f"sqrt(abs({a})) + {b}", f"exp({a} / 300) * {b}", f"log(3 + {a}) - {b}", f"max({a}, {b})"]
        curved += [f"{a} / ({b} + 3)", f"({a} - 1)^2 + ({b} - 2)^2", f"min({a}, 2 * {b})"]
        left = self.rng.choice(curved) if self.rng.random() < 0.4 else self.polynomial()
        value, relation = exactly(left, self.setting), self.rng.choice(["<=", ">=", "<", ">"])
        sign = 1 if "<" in relation else -1
        room = Fraction(self.rng.choice(["0", "0.1", "2"] if "=" in relation else ["0.1", "2"]))
        edge = -sign * Fraction(-sign * value * 1000 // 1, 1000)
        return f"{left} {relation} {_printed(edge + sign * room)}"

    def order(self):
        names = sorted(self.some(), key=self.setting.get)
        distinct = len({self.setting[name] for name in names}) == len(names)
        return (" < " if distinct else " <= ").join(names)

    def count(self):
        left = f"nonzero({', '.join(self.some())})"
        return f"{left} {self.rng.choice(['<=', '<=', '>=', '=='])} {exactly(left, self.setting)}"

    def dose(self):
        name = self.rng.choice(self.numbers)
        return f"{name} == 0 or {name} >= {self.setting[name] or 1.5}"

    def logic(self, depth=2):
        if depth and self.rng.random() < 0.4 * depth:
            parts = (f"({self.logic(depth - 1)})" for _ in range(self.rng.randint(2, 3)))
            return self.rng.choice([" and ", " or "]).join(parts)
        if self.categories and self.rng.random() < 0.5:
            name = self.rng.choice(self.categories)
            levels = self.rng.sample(self.parameters[name]["values"], 2)
            return self.rng.choice(
                [f"{name} in {levels}", f"{name} != '{levels[0]}'", f"{name} == '{levels[0]}'"]
            )
        rule = self.rng.choice([self.inequality, self.dose, self.order])()
        return self.rng.choice([rule, f"not ({rule})"])
