"""The same campaign in another row order, other units or other names. No answer may depend on these."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from benchmarks.audit.truth import Case, Run, rounded

# The keys that hold numbers in the unit of their parameter or outcome, and those that hold expressions.
AMOUNTS = {"range", "step", "values", "guess", "max_change", "tolerance"}
AMOUNTS |= {"goal", "min", "max", "noise", "possible", "detection_limit", "wanted"}
EXPRESSIONS = {"only_if", "formula", "expect"}


@dataclass
class Twin:
    history: list[Run]
    names: dict[str, str] = field(default_factory=dict)  # for each header and level that has another
    factors: dict[str, float] = field(default_factory=dict)  # by header

    def spec(self, spec: dict[str, Any]) -> dict[str, Any]:
        twin = self._renamed(spec) | {"rules": list(map(self._expression, spec["rules"]))}
        for section in ("parameters", "outcomes"):
            twin[section] = {
                self._renamed(name): {key: self._key(name, key, value) for key, value in keys.items()}
                for name, keys in spec[section].items()
            }
        if "candidates" in spec:
            twin["candidates"] = self.rows(spec["candidates"])
        if "related" in spec:
            twin["related"] = {name: self.rows(rows) for name, rows in spec["related"].items()}
        return twin

    def rows(self, rows: list[dict[str, Any]]) -> list[dict[str, Any]]:
        return self._renamed([{name: self._scaled(name, cell) for name, cell in row.items()} for row in rows])

    def restored(self, row: dict[str, Any]) -> dict[str, Any]:
        """A row of one of the twin's answers, in the first campaign's names and units."""
        names, restored = {new: old for old, new in self.names.items()}, {}
        for header, cell in row.items():
            name, suffix = re.fullmatch(r"(.*?)(_predicted|_sd|_margin|_bound|)", header).groups()
            name = names.get(name, name)
            is_number = isinstance(cell, int | float)
            restored[name + suffix] = cell / self.factors.get(name, 1) if is_number else names.get(cell, cell)
        return restored

    def _key(self, name: str, key: str, value: Any) -> Any:
        if key not in EXPRESSIONS:
            return self._renamed(self._scaled(name, value) if key in AMOUNTS else value)
        text = self._expression(value)
        return f"({text}) * {self.factors[name]}" if key != "only_if" and name in self.factors else text

    def _expression(self, text: str) -> str:
        def replace(match: re.Match[str]) -> str:
            scattered, quote, word = match.groups()
            if scattered:
                return f"(sd(`{self._renamed(scattered)}`) / {self.factors.get(scattered, 1)})"
            if word in self.names:
                return quote + self.names[word] if quote else f"`{self.names[word]}`"
            return f"({word} / {self.factors[word]})" if word in self.factors else match[0]

        return re.sub(r"sd\((\w+)\)|('?)(\w+)", replace, text)

    def _scaled(self, name: str, value: Any) -> Any:
        if isinstance(value, list):
            return [self._scaled(name, each) for each in value]
        if name not in self.factors or value is None:
            return value
        if isinstance(value, str):
            return f"{value[0]}{self._scaled(name, float(value[1:])):.12f}" if value[0] in "<>" else value
        return rounded(value * self.factors[name], 12)

    def _renamed(self, value: Any) -> Any:
        if isinstance(value, dict):
            return {self._renamed(key): self._renamed(each) for key, each in value.items()}
        if isinstance(value, list):
            return list(map(self._renamed, value))
        return self.names.get(value, value) if isinstance(value, str) else value


def _headers(case: Case, name: str) -> list[str]:
    """The columns that are in the unit of this parameter or outcome."""
    keys = (case.parameters | case.outcomes)[name]
    own_noise = [keys["noise"]] if isinstance(keys.get("noise"), str) else []
    return [name, *keys.get("replicates", []), *own_noise]


def _is_category(keys: dict[str, Any]) -> bool:
    return isinstance(keys.get("values", [0])[0], str)


def reordered(case: Case) -> Twin:
    return Twin(sorted(case.history, key=lambda run: run.day))


def rescaled(case: Case) -> Twin:
    numbers = [name for name, keys in case.parameters.items() if not _is_category(keys)]
    numbers += [name for name, keys in case.outcomes.items() if "values" not in keys]
    factors = {name: case.rng.choice([0.001, 1000]) for name in numbers}
    for name in case.having("curve"):  # a curve has one unit
        factors[name] = factors.get(case.outcomes[name]["curve"], 1000)
    by_header = {header: factor for name, factor in factors.items() for header in _headers(case, name)}
    by_header |= {f"{case.outcomes[name]['curve']}_outside": factors[name] for name in case.having("curve")}
    return Twin(case.history, factors=by_header)


def renamed(case: Case) -> Twin:
    """The new names sort the other way round, and have a space and an accent."""
    words = [header for name in case.parameters | case.outcomes for header in _headers(case, name)]
    for keys in case.parameters.values():
        words += keys["values"] if _is_category(keys) and "smiles" not in keys else []
    ranked = enumerate(sorted(words, reverse=True), start=10)
    names = {word: f"Größe {rank}x" for rank, word in ranked}
    for name in case.having("curve"):
        keys = case.outcomes[name]
        names[name] = f"{names.setdefault(keys['curve'], 'Verlauf ' + keys['curve'])}_{keys['place']}"
        names[f"{keys['curve']}_outside"] = f"{names[keys['curve']]}_outside"
    return Twin(case.history, names=names)


TWINS: dict[str, Callable[[Case], Twin]] = {"order": reordered, "units": rescaled, "names": renamed}
