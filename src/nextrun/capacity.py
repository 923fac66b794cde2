"""The stated limits. Input beyond one is refused before any work is done on it."""

from nextrun.errors import NextrunError

MAX_PARAMETERS = 500
MAX_OBJECTIVES = 20
MAX_CURVE_POINTS = 5_000
MAX_RUNS = 100_000
MAX_BATCH = 1_536
MAX_CANDIDATES = 1_000_000
MAX_SHEET_BYTES = 100_000_000
MAX_CELLS = 30_000_000
MAX_LONG_ROWS = 1_000_000
MAX_RULES = 1_000
MAX_RULE_CHARACTERS = 20_000
MAX_RULE_DEPTH = 50


def check_capacity(count: int, limit: int, what: str, remedy: str) -> None:
    if count > limit:
        raise NextrunError(f"{count:,} {what} is more than the limit of {limit:,}. {remedy}")
