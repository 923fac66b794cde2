"""From the runs to the campaign's posterior. Every prediction comes from here."""

from nextrun.surrogates.findings import Shift, shifts_of, slips_of
from nextrun.surrogates.predictive import Z90, with_words
from nextrun.surrogates.surrogates import Surrogates

__all__ = ["Z90", "Shift", "Surrogates", "shifts_of", "slips_of", "with_words"]
