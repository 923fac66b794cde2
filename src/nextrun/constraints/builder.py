"""Builds sums and conditions from a syntax tree. Any kind of node that is not named here is refused."""

import ast
import math
from collections.abc import Callable, Sequence
from decimal import Decimal, localcontext
from functools import cache
from typing import TypeVar
from unicodedata import normalize

import numpy as np

from nextrun.capacity import MAX_RULE_DEPTH
from nextrun.constraints.conditions import Compare, Condition, Indicator, Junction, Member, Relation
from nextrun.constraints.functions import FUNCTIONS, PRECISE
from nextrun.constraints.properties import Lookup, as_member
from nextrun.constraints.sums import Call, Count, Sum, Term
from nextrun.constraints.syntax import NO_OPERATOR, TOO_DEEP, SourceText, Token
from nextrun.constraints.variables import Variable, sd_name
from nextrun.errors import NextrunError, did_you_mean

Built = TypeVar("Built")

FUNCTION_NAMES = ("exp", "log", "ln", "log10", "sqrt", "abs", "min", "max", "nonzero", "sd")
_RELATIONS: dict[type[ast.cmpop], tuple[int, Relation]] = {
    ast.LtE: (1, "<="), ast.Lt: (1, "<"), ast.GtE: (-1, "<="), ast.Gt: (-1, "<"),
    ast.Eq: (1, "=="), ast.NotEq: (1, "!="),
}  # fmt: skip
_ADDING = (ast.Add, ast.Sub, ast.BitOr)  # the last joins the pieces of a long sum
_MULTIPLYING = (ast.Mult, ast.Div)


class ExpressionBuilder:
    def __init__(self, text: str, variables: Sequence[Variable]) -> None:
        self._variables = variables
        self._columns = {variable.name: j for j, variable in enumerate(variables)}
        self._source = SourceText(text, self._columns)
        self._mistake = self._source.mistake
        self._depth = 0
        self._mentioned: set[int] = set()
        self._number = cache(self._build_number)  # the middle of a < b < c is asked for twice

    @property
    def names(self) -> tuple[str, ...]:
        """The variables that were met so far, in the order in which they were given."""
        return tuple(self._variables[j].name for j in sorted(self._mentioned))

    def rule(self) -> Condition:
        return self._whole(self._condition)

    def formula(self) -> Sum:
        return self._whole(self._number)

    def _whole(self, build: Callable[[ast.expr], Built]) -> Built:
        try:
            with localcontext(PRECISE):
                return build(self._source.parse())
        except (RecursionError, MemoryError):  # the second is how Python's parser says that its stack is full
            raise self._mistake(0, TOO_DEEP) from None
        except NextrunError:
            self._check_backticks()
            raise

    def _check_backticks(self) -> None:
        """A name that is not a plain word can go wrong in many ways, which all have one cause."""
        odd = tuple(name for name in self._columns if not name.isidentifier())
        for token in self._source.tokens:
            if token.kind != "number" and self._source.text.startswith(odd, token.start):
                name = max((name for name in odd if self._source.text.startswith(name, token.start)), key=len)
                message = f"A name that is not a plain word goes in backticks: `{name}`."
                raise self._mistake(token.start, message) from None

    def _nested(self, build: Callable[[ast.expr], Built], node: ast.expr) -> Built:
        """Signs, powers and `not` nest with no brackets."""
        self._depth += 1
        if self._depth > MAX_RULE_DEPTH:
            raise self._mistake(node, TOO_DEEP)
        built = build(node)
        self._depth -= 1
        return built

    def _condition(self, node: ast.expr) -> Condition:
        match node:
            case ast.BoolOp(operator, parts):
                return Junction.of(map(self._condition, parts), every=isinstance(operator, ast.And))
            case ast.UnaryOp(ast.Not(), operand):
                return self._nested(self._condition, operand).negated()
            case ast.Compare(first, relations, others):
                each = map(self._comparison, [first, *others], relations, others)
                return Junction.of(map(self._by_levels, each), every=True)
        self._number(node)  # which may have a mistake of its own
        raise self._mistake(node, "This is not true or false. Compare it with something, as in a <= 5.")

    def _by_levels(self, condition: Condition) -> Condition:
        """What is said of one category's properties alone picks some levels, which is quicker to meet."""
        if isinstance(condition, Member) or len(condition.columns) != 1:
            return condition
        (j,) = condition.columns
        by_property = self._variables[j].categorical and self._variables[j].properties
        return as_member(condition, j, len(self._levels(j))) if by_property else condition

    def _comparison(self, left: ast.expr, operator: ast.cmpop, right: ast.expr) -> Condition:
        if words := self._words(left):
            return self._among_words(left, words, operator, right)
        if words := self._words(right):
            return self._among_words(right, words, operator, left)
        if isinstance(operator, ast.In | ast.NotIn):
            among = self._among(left, self._items(right))
            return among if isinstance(operator, ast.In) else among.negated()
        sign, relation = _RELATIONS[type(operator)]
        if self._category(left) is None and self._category(right) is None:
            return Compare(Sum.of([(sign, self._number(left)), (-sign, self._number(right))]), relation)
        if relation not in ("==", "!="):
            raise self._mistake(
                self._source.after(left).start, "Categories have no order. Use ==, != or in […]."
            )
        same = self._among(left, [right]) if self._category(right) is None else self._among(right, [left])
        return same if relation == "==" else same.negated()

    def _among_words(
        self, node: ast.expr, words: list[str], operator: ast.cmpop, other: ast.expr
    ) -> Condition:
        """A property that is words, as in ligand.family == 'phosphine'."""
        token, wanted = self._source.token(node), set()
        if not isinstance(operator, ast.Eq | ast.NotEq | ast.In | ast.NotIn):
            raise self._mistake(node, _holds_words(token, words))
        for item in self._items(other) if isinstance(operator, ast.In | ast.NotIn) else [other]:
            if not isinstance(item, ast.Name) or (text := self._source.token(item)).kind != "text":
                raise self._mistake(item, _holds_words(token, words))
            if (index := _index(text.text, words)) is None:
                hint = did_you_mean(text.text, words)
                raise self._mistake(item, f"No {token.text} has '{text.text}' as its {token.property}.{hint}")
            wanted.add(words[index].casefold())
        j = self._column(token)
        if not self._variables[j].categorical:
            raise self._mistake(node, f"Only a category has words as a property. Use {token.text} itself.")
        among = Member(j, tuple(i for i, word in enumerate(words) if word.casefold() in wanted))
        return among if isinstance(operator, ast.Eq | ast.In) else among.negated()

    def _items(self, node: ast.expr) -> list[ast.expr]:
        if isinstance(node, ast.List | ast.Tuple):
            if node.elts:
                return node.elts
        elif self._source.token(node, -1).kind == "(":
            return [node]
        raise self._mistake(node, "A list such as [1, 2] belongs here.")

    def _among(self, node: ast.expr, items: list[ast.expr]) -> Condition:
        if all(self._source.token(item).kind != "text" for item in items):
            self._source.check_commas(items)
        if (j := self._category(node)) is None:
            number = self._number(node)
            differences = (Sum.of([(1, number), (-1, self._number(item))]) for item in items)
            return Junction.of((Compare(difference, "==") for difference in differences), every=False)
        ways = [self._same_level(j, k, item) for item in items if (k := self._category(item)) is not None]
        if levels := {self._level(j, item) for item in items if self._category(item) is None}:
            ways.append(Member(j, tuple(sorted(levels))))
        return Junction.of(ways, every=False)

    def _build_number(self, node: ast.expr) -> Sum:
        match node:
            case _ if _is_condition(node):
                number = self._indicator(self._condition(node), node)
            case ast.Name():
                number = self._operand(self._source.token(node))
            case ast.UnaryOp(sign, operand):
                number = Sum.of(
                    [(-1 if isinstance(sign, ast.USub) else 1, self._nested(self._number, operand))]
                )
            case ast.BinOp(base, ast.Pow(), exponent):
                number = _call("^", self._number(base), self._nested(self._number, exponent))
            case ast.BinOp(op=operator) if isinstance(operator, _ADDING):
                terms = _chain(node, _ADDING)
                number = Sum.of([(-1 if op is ast.Sub else 1, self._number(term)) for op, term in terms])
            case ast.BinOp():
                number = self._product(node)
            case ast.Call(ast.Name() as function, [_, *_] as arguments, []):
                number = self._function(function, arguments)
            case ast.Call(first) | ast.Subscript(first) | ast.Tuple([first, *_]):
                raise self._source.unexpected(self._source.after(first))
            case _:
                raise self._source.unexpected(self._source.token(node))
        return self._finite(number, node)

    def _operand(self, token: Token) -> Sum:
        if token.kind == "number":
            return Sum(PRECISE.create_decimal(token.text))
        if token.kind == "text":
            message = f"'{token.text}' is text, and a number belongs here. A name goes in `backticks`."
            raise self._mistake(token.start, message)
        j = self._column(token)
        if token.property:
            values = self._property(token)
            if not (numbers := [value for value in values if isinstance(value, float)]):
                raise self._mistake(token.start, _holds_words(token, values))
            return _alone(Lookup.of(j, self._variables[j], numbers))
        if levels := self._levels(j):
            name = self._variables[j].name
            message = (
                f"'{name}' is a category, and a number belongs here. ({name} == '{levels[0]}') is 1 or 0."
            )
            raise self._mistake(token.start, message)
        return Sum(linear={j: Decimal(1)})

    def _property(self, token: Token) -> tuple[float | str, ...]:
        lacking = f"'{token.text}' has no levels, so it has no '{token.property}'."
        found = self._variables[self._column(token)].properties.get(token.property, lacking)
        if isinstance(found, str):
            raise self._mistake(token.start, found)
        return found

    def _words(self, node: ast.expr) -> list[str]:
        """For each level, if the node is a property that is words."""
        if not (isinstance(node, ast.Name) and (token := self._source.token(node)).property):
            return []
        return [value for value in self._property(token) if isinstance(value, str)]

    def _replicate_sd(self, arguments: list[ast.expr]) -> Sum:
        token = self._source.token(arguments[0])
        alone = len(arguments) == 1 and isinstance(arguments[0], ast.Name) and not token.property
        names = list(self._columns)
        if alone and (j := _index(sd_name(token.text), names)) is not None:
            self._mentioned.add(j)
            return Sum(linear={j: Decimal(1)})
        example = next((f", as in {sd_name(n)}" for n in names if sd_name(n) in self._columns), "")
        message = f"In an outcome's formula, sd takes the name of one outcome that has replicates{example}."
        raise self._mistake(arguments[0], message)

    def _product(self, node: ast.expr) -> Sum:
        factors = [
            self._finite(_call("/", self._number(factor)), factor) if op is ast.Div else self._number(factor)
            for op, factor in _chain(node, _MULTIPLYING)
        ]
        scale = math.prod(factor.constant for factor in factors if not factor.columns)
        varying = [factor for factor in factors if factor.columns] or [Sum(Decimal(1))]
        return Sum.of([(scale, varying[0] if len(varying) == 1 else _call("*", *varying))])

    def _function(self, function: ast.Name, arguments: list[ast.expr]) -> Sum:
        token = self._source.token(function)
        name = token.text.lower()
        if token.kind != "word" or name not in FUNCTION_NAMES:
            if token.kind != "word" or token.text in self._columns:
                raise self._mistake(self._source.after(function).start, NO_OPERATOR)
            raise self._mistake(
                function, f"'{token.text}' is not a function. There are {', '.join(FUNCTION_NAMES)}."
            )
        if name == "sd":
            return self._replicate_sd(arguments)
        if not any(map(_is_condition, arguments)):
            self._source.check_commas(arguments)
        if name == "nonzero":
            tests = (
                self._condition(a) if _is_condition(a) else Compare(self._number(a), "!=") for a in arguments
            )
            return Sum.of([(1, self._indicator(test, function)) for test in tests])
        if name not in ("min", "max") and len(arguments) > 1:
            raise self._mistake(arguments[1], f"{name} takes one number. Write decimals with a point.")
        return _call("log" if name == "ln" else name, *map(self._number, arguments))

    def _indicator(self, condition: Condition, node: ast.expr) -> Sum:
        """A test for a variable being present is kept as a count, which is quicker to check and to meet."""
        if not condition.columns:
            return Sum(Decimal(int(condition.holds(np.zeros((1, 0)))[0])))
        if isinstance(condition, Compare) and condition.bound and condition.bound[2] == 0:
            column, sign, _ = condition.bound
            never_negative = self._variables[column].bounds[0] >= 0
            if condition.relation == "!=" or (condition.relation == "<" and sign < 0 and never_negative):
                return _alone(Count(condition.columns))
        if _holds_indicator(condition):
            raise self._mistake(node, "A condition that is used as a number cannot hold another such one.")
        return _alone(Indicator(condition.columns, condition))

    def _finite(self, number: Sum, node: ast.expr) -> Sum:
        sizes = (number.constant, *number.linear.values(), *(weight for weight, _ in number.terms))
        if not all(size == 0 or 1e-300 < abs(float(size)) < 1e300 for size in sizes):
            raise self._mistake(node, "This is undefined, or too large or small to compute with.")
        return number

    def _column(self, token: Token) -> int:
        j = (
            self._columns[token.text]
            if token.text in self._columns
            else _index(token.text, list(self._columns))
        )
        if j is None:
            advice = (
                did_you_mean(token.text, self._columns) or " Only parameters can be used here, not outcomes."
            )
            if any(token.text in self._levels(j) for j in self._columns.values()):
                advice = f" A level goes in quotes: '{token.text}'."
            raise self._mistake(token.start, f"'{token.text}' is not a parameter.{advice}")
        self._mentioned.add(j)
        return j

    def _category(self, node: ast.expr) -> int | None:
        """The column, if the node is the name of a category."""
        token = self._source.token(node)
        named = isinstance(node, ast.Name) and token.kind in ("word", "name") and not token.property
        j = self._column(token) if named else None
        return j if j is not None and self._variables[j].categorical else None

    def _levels(self, column: int) -> list[str]:
        variable = self._variables[column]
        return list(map(str, variable.values or ())) if variable.categorical else []

    def _level(self, column: int, node: ast.expr) -> int:
        name, token, levels = self._variables[column].name, self._source.token(node), self._levels(column)
        if isinstance(node, ast.Name) and token.kind == "text":
            text = token.text
        elif (number := self._number(node)).columns:
            raise self._mistake(node, f"'{name}' is a category. Compare it with a level in quotes.")
        else:
            text = str(number.constant)
        if (index := _index(text, levels)) is None:
            raise self._mistake(
                node, f"'{text}' is not among the values of '{name}'.{did_you_mean(text, levels)}"
            )
        return index

    def _same_level(self, column: int, other: int, node: ast.expr) -> Condition:
        theirs = {level: i for i, level in enumerate(self._levels(other))}
        pairs = [
            Junction((Member(column, (i,)), Member(other, (theirs[level],))), every=True)
            for i, level in enumerate(self._levels(column))
            if level in theirs
        ]
        if not pairs:
            raise self._mistake(node, "These two categories share no level, so they are never equal.")
        return Junction.of(pairs, every=False)


def _holds_words(token: Token, words: Sequence[object]) -> str:
    name = f"{token.text}.{token.property}"
    return f"{name} holds words, and no numbers. Compare it with one, as in {name} == '{words[0]}'."


def _is_condition(node: ast.expr) -> bool:
    return isinstance(node, ast.BoolOp | ast.Compare) or isinstance(getattr(node, "op", None), ast.Not)


def _chain(node: ast.expr, operators: tuple[type, ...]) -> list[tuple[type | None, ast.expr]]:
    """The terms of a sum or the factors of a product, each with the operator before it."""
    links: list[tuple[type | None, ast.expr]] = []
    while isinstance(node, ast.BinOp) and isinstance(node.op, operators):
        links.append((type(node.op), node.right))
        node = node.left
    return [(None, node), *reversed(links)]


def _alone(term: Term) -> Sum:
    return Sum(terms=((Decimal(1), term),))


def _call(name: str, *arguments: Sum) -> Sum:
    if any(argument.columns for argument in arguments):
        return _alone(Call(name, arguments))
    return Sum(FUNCTIONS[name].exact(*(argument.constant for argument in arguments)))


def _index(word: str, choices: Sequence[str]) -> int | None:
    """Letters that look the same, such as the two µ of Unicode, are the same."""
    alike = (i for i, choice in enumerate(choices) if normalize("NFKC", choice) == normalize("NFKC", word))
    return choices.index(word) if word in choices else next(alike, None)


def _holds_indicator(node: Condition | Sum | Term) -> bool:
    match node:
        case Junction(parts) | Call(_, parts):
            return any(map(_holds_indicator, parts))
        case Compare(difference):
            return _holds_indicator(difference)
        case Sum(terms=terms):
            return any(_holds_indicator(term) for _, term in terms)
    return isinstance(node, Indicator)
