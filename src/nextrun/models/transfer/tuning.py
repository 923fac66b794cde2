"""The numbers behind head starts. `python -m benchmarks.head_start` tries others on generated families.

A pair is the mean and standard deviation of a normal prior. Variances are given as their logarithms.
"""

# Weighing a head start against none
SOURCES_ODDS, GUESS_ODDS, FORMULA_ODDS = 1.5, 0.0, 0.5  # the log odds of following each, before any run
REVERSE_ODDS = -2.5
TOLD_ODDS = 1.5  # the log odds beyond which the runs have tested it
RELATIVE_WEIGHT_SD = 0.4  # the standard deviation of its weight, as a share of that weight
WEIGHT_SD, SIZE_SD = 0.7, 0.8  # of the variance that it explains, and of the outcome's whole variance

# How high the readings are, in a source's standard deviations above its typical run
PROMISE_KEPT = (0.8, 0.25)  # the share that we read of the height that it forecasts
HEIGHT_SD = 0.4  # between a source's typical run and ours, where the scale is the same
OTHER_SCALE = 0.07  # the density of any height, where it is not: this bounds what height can prove
PROMISE_ODDS = 0.3  # the log odds beyond which the first readings have kept or broken the promise

# Related campaigns and other levels
FEWEST_READINGS = 3
MOST_SOURCES = 12  # the smallest levels beyond these count as one
FITTED_RUNS, EXACT_RUNS = 240, 600
CORRELATION, CORRELATION_SD, SHARED_CORRELATION_SD = (
    1.3,
    0.7,
    0.3,
)  # artanh of a source's correlation with the rest
AMPLITUDE_SD = 0.4
OWN = -0.9  # the variance of what is ours alone, beside that of what is shared
OWN_FROM_SOURCES = 0.6  # how far it moves toward that among the sources
PARTICULAR = (-2.5, 1.5)  # the variance of our weight on what one source has alone
KERNEL_FROM_SOURCES, KERNEL_NARROWING = 0.9, 0.5  # the priors move so far, and their spreads shrink so
SKEW_FROM_SOURCES = 0.5
EXPERIENCE = 0.5  # what one of their readings counts for against σ inflation

# A guess, and the user's formula
GUESS_ERROR = 0.15  # of a range
GUESS_REACH, GUESS_REACH_SD = 3.0, 0.5  # a typical setting's squared distance from the peak, in its widths
GUESS_OWN, FORMULA_OWN = -1.2, 0.1
MISFIT = 0.4  # of the readings' spread: what a fit of the constants need not explain
FORMULA_ENVELOPE = 0.7  # the share of a formula's error that is in proportion to its value

# The first runs
STARTING_RUNS, UNAIDED_STARTING_RUNS = 3, 7  # the second where the readings speak against the head start
SPREAD_EVERY, FORMULA_SPREAD_EVERY = 4, 2  # one first run in so many ignores the head start, and so tests it
APART = 0.1  # what keeps the central run off an earlier one
EDGE_COST, CURVE_EDGE_COST = 0.02, 0.5  # of log score: sources, and formulas more so, overrate the edges

# A cold campaign beside the head start's peak
PROMISED_SHARES = (0.06, 0.1, 0.16, 0.25, 0.4)  # of the space, that it leaves out as the head start's best
OTHER_PEAK_CHANCE = 0.03  # what a gain on the cold campaign's best run is worth, beside one on the real best
COLD_GAIN = -1.0  # the log gain that a run of it is expected to make, at most and before it has a model

# Failures
FAILURE_ODDS = 2.5  # the log odds that ours fail where theirs did
SHUNNING = 0.1  # the distance that a spread-out run gives up for each e-fold in the chance of a result

# Cheap runs
WARM_START_COST = 1.5  # in final runs: what is spent on cheap ones before the first
BETWEEN_COST = 1.5  # and at most between two
RUNS_PER_PARAMETER = 4  # at most, in either stretch
CHEAP_WORTH = 1.0  # a cheap run must settle this times its share of the cost, of a final run's variance
