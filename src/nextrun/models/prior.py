"""What is expected of an outcome before any run.

`python -m benchmarks.training.priors` fits these numbers to predictions. They were then rounded, and
moved where whole campaigns did better.
"""

from dataclasses import dataclass

MANY_LEVELS = 16  # more than these say nothing more about a category


@dataclass(frozen=True)
class Prior:
    """Means and standard deviations of logarithms, for an outcome of variance 1 on the unit cube."""

    length: float = -0.6  # with four parameters
    length_growth: float = 0.62  # the power of the number of parameters
    category_length: float = 0.23  # added for a category
    level_length: float = -0.25  # the power of its number of levels: people list more of what matters
    length_sd: float = 0.68
    length_spread_growth: float = 0.22  # among many parameters, some matter much and most little
    shared_length_sd: float = 0.55  # a smooth outcome tends to be smooth in every parameter
    local: float = 0.3
    local_sd: float = 0.7
    linear: float = -0.9
    quadratic: float = -2.6
    curved: float = -3.0
    trend_sd: float = 1.9
    noise: float = -4.5
    noise_sd: float = 2.2
    skew_sd: float = 1.3
    listed_noise: float = 1.5  # added for distinct choices, which differ in ways that no column shows
    # In a screen, these count by the share of the parameters that are categories.
    screen_length: float = 1.1
    screen_level_length: float = -0.45
    screen_linear: float = 0.7  # main effects lead, and pairs follow
    screen_quadratic: float = 2.1
    screen_noise: float = 1.3
    screen_firmness: float = 0.8  # early runs change several categories at once, which misleads a fit
