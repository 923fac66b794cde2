"""The prior of the averaged model, for an outcome of variance 1 and settings coded from -1 to 1.

`python -m benchmarks.learning` measures what these numbers give on generated processes.
"""

# A term's coefficient is next to nothing, or has one of these standard deviations.
SIZES = (0.03, 0.1, 0.3, 0.8)
SIZE_SHARES = {
    "linear": (0.02, 0.18, 0.5, 0.3),
    "square": (0.05, 0.15, 0.65, 0.15),
    "cube": (0.35, 0.55, 0.09, 0.01),
    "pair": (0.05, 0.15, 0.65, 0.15),
}
ODDS = {"linear": 5.0, "square": 1.0, "cube": 0.3, "pair": 1.0}  # that an active factor has such a term
PAIRS_PRIOR = (1.5, 5.0)  # the beta prior of the share of pairs of active factors that interact
ACTIVE_PRIOR = (1.5, 1.5)  # and that of the share of factors that are active
# "Next to nothing": the variance of a coefficient, and the most that all of a kind have, over the noise.
SLIGHT_VARIANCE, SLIGHT_TOTAL = 0.05, 0.2

# Means and standard deviations of log variances
NOISE = (-3.5, 2.2)
REMAINDER = (-0.5, 2.0)  # of the Matérn process
# A screen has too few runs to learn a free shape beside its terms. So that mean, and the log odds of a warp,
# are lowered by this much. The discount fades between these numbers of runs for each term of a quadratic.
SCREEN_DISCOUNT, SCREEN_RUNS = 6.5, (0.5, 1.1)
WHOLE_PLOT = (-0.3, 1.5)  # over the noise

SKEWS = (-4.0, -3.0, -2.0, -1.3, -0.8, -0.4, 0.4, 0.8, 1.3, 2.0, 3.0, 4.0)  # of the warps that are tried
UNWARPED = 0.7  # the chance that none is needed

CHAINS, SWEEPS, WARM_UP = 3, 80, 20
FULL_EFFORT_RUNS = 60  # more runs make a sweep dearer, and leave the terms less uncertain
DRAWS = 600
FEWEST_RUNS, MOST_RUNS = 6, 600
MOST_PAIRS, MOST_PAIR_COLUMNS = 5_000, 40  # the last is for one pair of factors
