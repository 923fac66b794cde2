"""The grammar of rules and formulas, read by recursive descent. Nothing in them is ever run as code."""

from collections.abc import Callable
from decimal import localcontext

from nextrun.capacity import MAX_RULE_CHARACTERS, MAX_RULE_DEPTH, check_capacity
from nextrun.constraints.builder import FUNCTION_NAMES, RELATIONS, Level, Meaning, Operand
from nextrun.constraints.conditions import Condition, Junction
from nextrun.constraints.functions import PRECISE
from nextrun.constraints.sums import Sum
from nextrun.constraints.tokens import COMMA_ADVICE, Token, decimal_comma, mistake, tokenize

_HINTS = {
    ",": "Write decimals with a point, as in 0.5, and give each rule its own quotes.",
    "&": "Write 'and'.",
    "|": "Write 'or', or abs(…) for a size.",
    "!": "Write 'not'.",
    "<": "Write <= for 'at most'.",
    ">": "Write >= for 'at least'.",
    **dict.fromkeys("%°", "Write numbers without their units."),
    **dict.fromkeys("'\"`", "This quote is never closed."),
}
_OPERANDS = ("number", "text", "name", "word", "(")


class Parser:
    def __init__(self, source: str, meaning: Meaning) -> None:
        check_capacity(len(source), MAX_RULE_CHARACTERS, "characters", "Shorten it, or split it.")
        self._source, self._meaning = source, meaning
        self._tokens = tokenize(source, self._meaning.columns)[::-1]
        self._depth = 0

    def rule(self) -> Condition:
        return self._meaning.condition(self._whole())

    def formula(self) -> Sum:
        return self._meaning.number(self._whole())

    def _whole(self) -> Operand:
        with localcontext(PRECISE):
            operand = self._either()
        self._expect("the end", "end")
        return operand

    def _either(self) -> Operand:
        return self._joined("or", self._both)

    def _both(self) -> Operand:
        return self._joined("and", self._negation)

    def _joined(self, keyword: str, part: Callable[[], Operand]) -> Operand:
        operands = [part()]
        while self._take(keyword):
            operands.append(part())
        if len(operands) == 1:
            return operands[0]
        joined = Junction.of(map(self._meaning.condition, operands), every=keyword == "and")
        return Operand(joined, operands[0].start)

    def _negation(self) -> Operand:
        if token := self._take("not"):
            return Operand(self._meaning.condition(self._nested(self._negation)).negated(), token.start)
        return self._comparison()

    def _comparison(self) -> Operand:
        first = left = self._sum()
        if token := self._take("in", "not"):
            if token.kind == "not":
                self._expect("'in'", "in")
            items = self._list("]" if self._expect("a list such as [1, 2]", "[", "(").kind == "[" else ")")
            among = self._meaning.among(left, items)
            return Operand(among if token.kind == "in" else among.negated(), first.start)
        links = []
        while token := self._take(*RELATIONS):
            right = self._sum()
            links.append(self._meaning.comparison(left, token, right))
            left = right
        return Operand(Junction.of(links, every=True), first.start) if links else first

    def _sum(self) -> Operand:
        parts = [(1, self._product())]
        while token := self._take("+", "-"):
            parts.append((1 if token.kind == "+" else -1, self._product()))
        first = parts[0][1]
        return first if len(parts) == 1 else self._meaning.total(parts, first.start)

    def _product(self) -> Operand:
        factors = [self._signed()]
        while token := self._take("*", "/"):
            factor = self._signed()
            factors.append(factor if token.kind == "*" else self._meaning.call("/", [factor], token.start))
        return factors[0] if len(factors) == 1 else self._meaning.product(factors)

    def _signed(self) -> Operand:
        if token := self._take("+", "-"):
            sign = 1 if token.kind == "+" else -1
            return self._meaning.total([(sign, self._nested(self._signed))], token.start)
        base = self._atom()
        if self._take("^"):
            return self._meaning.call("^", [base, self._nested(self._signed)], base.start)
        return base

    def _atom(self) -> Operand:
        token = self._expect("a name or a number", *_OPERANDS)
        if token.kind == "number":
            return self._meaning.constant(token)
        if token.kind == "text":
            return Operand(Level(token.text), token.start)
        if token.kind == "(":
            inner = self._nested(self._either)
            self._expect("')'", ")")
            return Operand(inner.meaning, token.start)
        may_be_function = token.text.lower() in FUNCTION_NAMES or token.text not in self._meaning.columns
        if token.kind == "word" and may_be_function and self._take("("):
            return self._meaning.function(token, self._list(")"))
        return self._meaning.parameter(token)

    def _list(self, closer: str) -> list[Operand]:
        items = [self._nested(self._either)]
        while self._take(",") and self._tokens[-1].kind != closer:
            items.append(self._nested(self._either))
        comma = decimal_comma(self._source[items[0].start : self._expect(f"'{closer}'", closer).start])
        if comma is not None and all(isinstance(item.meaning, Sum) for item in items):
            raise mistake(self._source, items[0].start + comma, COMMA_ADVICE)
        return items

    def _nested(self, part: Callable[[], Operand]) -> Operand:
        self._depth += 1
        if self._depth > MAX_RULE_DEPTH:
            message = f"This is nested deeper than the limit of {MAX_RULE_DEPTH}. Write it more simply."
            raise mistake(self._source, self._tokens[-1].start, message)
        operand = part()
        self._depth -= 1
        return operand

    def _take(self, *kinds: str) -> Token | None:
        return self._tokens.pop() if self._tokens[-1].kind in kinds else None

    def _expect(self, wanted: str, *kinds: str) -> Token:
        token = self._tokens.pop()
        if token.kind in kinds:
            return token
        if token.kind == "end":
            message = f"It ends where {wanted} should follow."
        elif token.kind in _OPERANDS and kinds[0] in ("end", ")", "]"):
            message = f"Something is missing before '{token.text}': an operator such as *, or a comma. "
            message += "Write numbers without their units."
        else:
            message = f"Found '{token.text}' where {wanted} should be. {_HINTS.get(token.kind, '')}"
        raise mistake(self._source, token.start, message.strip())
