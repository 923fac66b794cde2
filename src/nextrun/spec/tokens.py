from nextrun.constraints import COMMA_ADVICE as COMMA_ADVICE, decimal_comma as decimal_comma  # noqa: I001
