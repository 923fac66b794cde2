"""What is expected of an outcome that bears on safety, before any run.

It is stated here and not fitted. The ordinary prior is refitted to find good settings quickly, and safe
mode's caution was measured with these numbers: after a change, run its benchmarks again.
"""

from nextrun.models.prior import Prior

SAFETY_PRIOR = Prior(
    length=-0.6,
    length_growth=0.62,
    category_length=0.23,
    level_length=-0.25,
    length_sd=0.68,
    length_spread_growth=0.22,
    shared_length_sd=0.55,
    matern=0.3,
    matern_sd=0.7,
    linear=-0.9,
    quadratic=-2.6,
    curved=-3.0,
    trend_sd=1.9,
    noise=-4.5,
    noise_sd=2.2,
    skew_sd=1.3,
    listed_noise=1.5,
)
