"""The language of rules (constraints on settings) and formulas. Nothing in them is ever run as code."""

from nextrun.constraints.expressions import Formula, Rule
from nextrun.constraints.syntax import COMMA_ADVICE, decimal_comma
from nextrun.constraints.variables import Variable

__all__ = ["COMMA_ADVICE", "Formula", "Rule", "Variable", "decimal_comma"]
