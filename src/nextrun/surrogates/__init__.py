"""From the runs to the campaign's posterior. Every prediction comes from here."""

from nextrun.surrogates.findings import (
    Finding,
    OddReading,
    TimeEffectFinding,
    findings,
    outliers_of,
    shifts_of,
)
from nextrun.surrogates.predictive import Z90, Predictive, latent_band, with_words
from nextrun.surrogates.surrogates import Surrogates

__all__ = [
    "Z90",
    "Finding",
    "OddReading",
    "Predictive",
    "Surrogates",
    "TimeEffectFinding",
    "findings",
    "latent_band",
    "outliers_of",
    "shifts_of",
    "with_words",
]
