"""What is expected of an outcome before any run.

`python -m benchmarks.training.priors` fits these numbers; whole campaigns then checked them.
"""

from dataclasses import dataclass


@dataclass(frozen=True)
class Prior:
    """Means and standard deviations of logarithms, for an outcome of variance 1 on the unit cube."""

    length: float = -0.6  # with four parameters
    length_growth: float = 0.62  # the power of the number of parameters
    category_length: float = 0.23  # added for a category
    length_sd: float = 0.68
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
