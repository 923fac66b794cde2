"""Turns the pieces that the parser finds into sums and conditions, and refuses those that mean nothing."""

import math
from collections.abc import Sequence
from decimal import Decimal
from functools import cached_property
from typing import NamedTuple
from unicodedata import normalize

from nextrun.constraints.conditions import Compare, Condition, Indicator, Junction, Member, Relation
from nextrun.constraints.functions import FUNCTIONS, PRECISE
from nextrun.constraints.sums import Call, Count, Sum, Term
from nextrun.constraints.tokens import Token, mistake
from nextrun.constraints.variables import Variable
from nextrun.errors import NextrunError, did_you_mean

FUNCTION_NAMES = ("exp", "log", "ln", "log10", "sqrt", "abs", "min", "max", "nonzero")
RELATIONS: dict[str, tuple[int, Relation]] = {
    "<=": (1, "<="), "<": (1, "<"), ">=": (-1, "<="), ">": (-1, "<"), "==": (1, "=="), "!=": (1, "!="),
}  # fmt: skip


class Category(NamedTuple):
    column: int


class Level(NamedTuple):
    text: str


class Operand(NamedTuple):
    meaning: Sum | Condition | Category | Level
    start: int


def _alone(term: Term) -> Sum:
    return Sum(terms=((Decimal(1), term),))


def _index(word: str, choices: Sequence[str]) -> int | None:
    """Letters that look the same, such as the two µ of Unicode, are the same."""
    alike = (i for i, choice in enumerate(choices) if normalize("NFKC", choice) == normalize("NFKC", word))
    return choices.index(word) if word in choices else next(alike, None)


class Meaning:
    def __init__(self, source: str, parameters: Sequence[Variable]) -> None:
        self._source, self._parameters = source, parameters
        self.columns = {parameter.name: j for j, parameter in enumerate(parameters)}
        self._mentioned: set[int] = set()

    @property
    def names(self) -> tuple[str, ...]:
        """The parameters that were met so far, in the file's order."""
        return tuple(self._parameters[j].name for j in sorted(self._mentioned))

    def constant(self, token: Token) -> Operand:
        return self._finite(Sum(PRECISE.create_decimal(token.text)), token.start)

    def parameter(self, token: Token) -> Operand:
        j = self.columns[token.text] if token.text in self.columns else _index(token.text, list(self.columns))
        if j is None:
            raise self._mistake(token.start, f"'{token.text}' is not a parameter.{self._guess(token)}")
        self._mentioned.add(j)
        meaning = Category(j) if self._parameters[j].categorical else Sum(linear={j: Decimal(1)})
        return Operand(meaning, token.start)

    def total(self, parts: Sequence[tuple[int, Operand]], start: int) -> Operand:
        return self._finite(Sum.of([(sign, self.number(part)) for sign, part in parts]), start)

    def product(self, operands: Sequence[Operand]) -> Operand:
        factors = [self.number(operand) for operand in operands]
        scale = math.prod(factor.constant for factor in factors if not factor.columns)
        varying = [factor for factor in factors if factor.columns] or [Sum(Decimal(1))]
        product = varying[0] if len(varying) == 1 else _alone(Call("*", tuple(varying)))
        return self._finite(Sum.of([(scale, product)]), operands[0].start)

    def call(self, name: str, operands: Sequence[Operand], start: int) -> Operand:
        arguments = tuple(map(self.number, operands))
        if any(argument.columns for argument in arguments):
            return Operand(_alone(Call(name, arguments)), start)
        return self._finite(Sum(FUNCTIONS[name].exact(*(argument.constant for argument in arguments))), start)

    def function(self, token: Token, operands: Sequence[Operand]) -> Operand:
        name = token.text.lower()
        if name not in FUNCTION_NAMES:
            message = f"'{token.text}' is not a function. There are {', '.join(FUNCTION_NAMES)}."
            raise self._mistake(token.start, message)
        if name == "nonzero":
            tests = (
                o.meaning if isinstance(o.meaning, Condition) else Compare(self.number(o), "!=")
                for o in operands
            )
            return self.total([(1, Operand(test, token.start)) for test in tests], token.start)
        if name not in ("min", "max") and len(operands) > 1:
            raise self._mistake(operands[1].start, f"{name} takes one number. Write decimals with a point.")
        return self.call("log" if name == "ln" else name, operands, token.start)

    def comparison(self, left: Operand, token: Token, right: Operand) -> Condition:
        sign, relation = RELATIONS[token.kind]
        if isinstance(right.meaning, Category):
            left, right = right, left
        if not isinstance(left.meaning, Category):
            return Compare(Sum.of([(sign, self.number(left)), (-sign, self.number(right))]), relation)
        if relation not in ("==", "!="):
            raise self._mistake(token.start, "Categories have no order. Use ==, != or in […].")
        same = self.among(left, [right])
        return same if relation == "==" else same.negated()

    def among(self, operand: Operand, items: Sequence[Operand]) -> Condition:
        if not isinstance(operand.meaning, Category):
            number = self.number(operand)
            differences = (Sum.of([(1, number), (-1, self.number(item))]) for item in items)
            return Junction.of((Compare(difference, "==") for difference in differences), every=False)
        j = operand.meaning.column
        ways = [self._same_level(j, item) for item in items if isinstance(item.meaning, Category)]
        if levels := {self._level(j, item) for item in items if not isinstance(item.meaning, Category)}:
            ways.append(Member(j, tuple(sorted(levels))))
        return Junction.of(ways, every=False)

    def condition(self, operand: Operand) -> Condition:
        if isinstance(operand.meaning, Condition):
            return operand.meaning
        raise self._mistake(
            operand.start, "This is not true or false. Compare it with something, as in a <= 5."
        )

    def number(self, operand: Operand) -> Sum:
        meaning = operand.meaning
        if isinstance(meaning, Level):
            message = f"'{meaning.text}' is text, and a number belongs here. A name goes in `backticks`."
            raise self._mistake(operand.start, message)
        if isinstance(meaning, Category):
            name, level = self._parameters[meaning.column].name, self._levels[meaning.column][0]
            message = f"'{name}' is a category, and a number belongs here. ({name} == '{level}') is 1 or 0."
            raise self._mistake(operand.start, message)
        return meaning if isinstance(meaning, Sum) else _alone(self._indicator(meaning, operand.start))

    @cached_property
    def _levels(self) -> dict[int, list[str]]:
        return {
            j: list(map(str, p.values)) for j, p in enumerate(self._parameters) if p.values and p.categorical
        }

    def _level(self, column: int, item: Operand) -> int:
        name, meaning = self._parameters[column].name, item.meaning
        if isinstance(meaning, Sum) and not meaning.columns:
            meaning = Level(str(meaning.constant))
        if not isinstance(meaning, Level):
            raise self._mistake(item.start, f"'{name}' is a category. Compare it with a level in quotes.")
        index = _index(meaning.text, self._levels[column])
        if index is None:
            guess = did_you_mean(meaning.text, self._levels[column])
            raise self._mistake(item.start, f"'{meaning.text}' is not among the values of '{name}'.{guess}")
        return index

    def _same_level(self, column: int, item: Operand) -> Condition:
        assert isinstance(item.meaning, Category)
        other = item.meaning.column
        theirs = {level: i for i, level in enumerate(self._levels[other])}
        pairs = [
            Junction((Member(column, (i,)), Member(other, (theirs[level],))), every=True)
            for i, level in enumerate(self._levels[column])
            if level in theirs
        ]
        if not pairs:
            raise self._mistake(item.start, "These two categories share no level, so they are never equal.")
        return Junction.of(pairs, every=False)

    def _indicator(self, condition: Condition, start: int) -> Term:
        """A test for a parameter being present is kept as a count, which is quicker to check and to meet."""
        if isinstance(condition, Compare) and condition.bound and condition.bound[2] == 0:
            column, sign, _ = condition.bound
            never_negative = self._parameters[column].bounds[0] >= 0
            if condition.relation == "!=" or (condition.relation == "<" and sign < 0 and never_negative):
                return Count(condition.columns)
        if _holds_indicator(condition):
            raise self._mistake(start, "A condition that is used as a number cannot hold another such one.")
        return Indicator(condition.columns, condition)

    def _finite(self, number: Sum, start: int) -> Operand:
        sizes = (number.constant, *number.linear.values(), *(weight for weight, _ in number.terms))
        if not all(size == 0 or 1e-300 < abs(float(size)) < 1e300 for size in sizes):
            raise self._mistake(start, "This is undefined, or too large or small to compute with.")
        return Operand(number, start)

    def _guess(self, token: Token) -> str:
        for name in self.columns:
            if not name.isidentifier() and self._source.startswith(name, token.start):
                return f" A name that is not a plain word goes in backticks: `{name}`."
        if any(token.text in levels for levels in self._levels.values()):
            return f" A level goes in quotes: '{token.text}'."
        return did_you_mean(token.text, self.columns) or " Only parameters can be used here, not outcomes."

    def _mistake(self, position: int, message: str) -> NextrunError:
        return mistake(self._source, position, message)


def _holds_indicator(node: Condition | Sum | Term) -> bool:
    match node:
        case Junction(parts) | Call(_, parts):
            return any(map(_holds_indicator, parts))
        case Compare(difference):
            return _holds_indicator(difference)
        case Sum(terms=terms):
            return any(_holds_indicator(term) for _, term in terms)
    return isinstance(node, Indicator)
