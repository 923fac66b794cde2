"""The numbers that decide which runs are suggested. Safe mode's are in `safety.tuning`.

They are read as `tuning.NAME`, so that `python -m benchmarks.training` can change one for a trial, and
`ablate` measures what each policy is worth. Fitted numbers are in models/prior.json and
acquisition/learned_ei.json. Tolerances and block sizes, which change no choice, stand beside their code.
"""

# The model
CONSTANT_VARIANCE = 1.2  # of the level of a standardized outcome
INFLATION_RUNS = 6  # with n readings, σ is widened by this over n + 2
COVERING_SPAN = 0.5  # runs over less of a range than this have not seen all that it does
LEAST_COVERAGE = 0.01
TAIL_REACH = 0.5  # of the values' span: how far beyond them a warp keeps its curve
TAIL_DOUBT = 0.25  # of the way beyond them, added to σ in the outcome's units
FAILURE_LUCK = 0.02  # the classifier's noise, against a variance of 1: most failures have a cause
SUSPECT_NOISE, SHORTER_START = 0.1, 1.5  # a fit with more noise is tried from shorter log lengthscales
FITTED_RUNS = 200  # a kernel has few hyperparameters, and more runs hardly change them
MOST_FITTED_RUNS = 600  # with many parameters
EXACT_RUNS = 1_200
INDUCING_RUNS = 600

# Slips, shifts and drift
FEWEST_TROUBLED = 8  # among fewer readings, none can be told from the outcome's own shape
SUSPECT_SIGMAS = 2.8  # from what the other runs predict, for a reading to be judged without it
SLIP_SIGMAS, SLIP_SHARE = 4.0, 0.12  # how far off it must then be; the second of the others' range
PLAIN_SIGMAS = 2.5  # and at least this far without the warp
SLIP_RATE = (0.1, 5.0)  # a beta prior: most campaigns have none, and those that have one have more
MOVED_POINT_ODDS = 6.0  # in logs: 20 times for a decimal too many, and 20 for being ordinary without it
CLIFF_CHANCE = 0.05  # that so many slips lie at one end of a parameter; below it, they are real
MOST_SLIPS = 0.25  # of the readings
PLACEHOLDER_RANGES = 3.0  # a value this far off, and the same each time, is no measurement
EFFECT_COST, STEP_COST = 2.0, 4.0  # the log odds against one; a step may be anywhere
LEAST_PROMISE = 0.3  # the share of those odds that it must overcome with the kernel held, to be fitted
EFFECT_PRIOR = (-2.0, 1.8)  # of its log variance
WANDERING = 0.3  # the variance of drift's random walk, beside that of its steady slope
LASTING_RUNS = 6  # for each level of a block, on average, for the latest to be today's
FEWEST_SHIFTED = 3  # readings on each side of a step
TOLD_ODDS = 4.0  # the log odds beyond which an effect is reported, and not only allowed for
REFERENCE_DOUBT = 0.25  # the variance of the best run today, over that of a reading, that earns a repeat
REFERENCE_EVERY = 12  # runs, at the most
CLEAR_LEAD = 0.4  # standard deviations by which a run must lead the best reading to take its place
MISFIT, LISTED_MISFIT = 0.1, 0.5  # the share of a run's residual that is real, when the best is named

# The initial design
STARTING_RUNS = 5
DESIGN_SAMPLE = 200

# The incumbents
INCUMBENT_CHANCE = 0.5  # of meeting the limits
MOST_INCUMBENTS = 300  # for each objective
EXACT_INCUMBENTS = True  # compare a run with the best one, and leave out the doubt that they share
MOST_FANTASIES = 2_000  # pending runs that are conditioned on

# Once nothing is left to gain near the best run
EXPLORATION_BONUS = 6e-3  # the gain that a model may have missed in a usual gap, with one parameter
FOCUSING_RUNS, MOST_FOCUS = 10, 4  # for every so many planned, the bonus falls e times for each σ behind
MOST_AVOIDED = 300

# The learnt correction
SPENT = 8.0  # it gives way once the log of every expected gain is so far below the exploration bonus
LEARNED_RUNS = 150  # the best ones, which it is told of

# One objective
AUGMENTED_EI = True
IECI_REFERENCES = 96

# Several objectives
MOST_BOXED_OBJECTIVES = 5  # beyond these, ParEGO takes over from EHVI
MOST_BOXES = 4_000
REFERENCE_BEHIND = 0.6  # of the front's extent
POOR_QUANTILE = 0.6  # of the costs over the whole space; the reference point is no better
UNWARPED_FRONT = True  # a trade-off is between the outcomes as they are
CHEBYSHEV_AUGMENTATION = 0.05

# Limits and failed runs
HOLDING_OFF = 2.0  # the power of the distance between planned runs, while none is known to be feasible
SUCCESS_POWER = 5.0  # of the chance that a run does not fail
FAILURE_REACH = 0.4  # around each failed run, in standard deviations of the settings that matter
MOST_BLIND_RUNS = 500  # failed runs that lower σ where they were tried

# The search for the best score
SEEDS = 10  # good runs to search near
LISTED_POINTS = 2_500  # a smaller region is scored in full
RANDOM_POINTS, NEAR_POINTS, POOL = 300, 200, 3_000
ROUNDS, CHILDREN, CHAINS = 4, 80, 4
FIRST_STEP, LAST_STEP = 0.15, 0.005
REFINING_RUNS = 12
FINEST_APART = 0.003  # when the best runs are closer than this, ranges with no step get more digits
CANCELLED_REACH = 0.02  # a continuous setting this close to a cancelled one is the same in practice

# Large batches
FULL_EFFORT_RUNS = 8
WHOLE_POOL_RUNS, PART_OF_POOL = 100, 150
MOST_STEPS, CLEARANCE = 192, 0.7  # a larger batch is chosen several runs at a time, so far apart
RUNS_PER_POOL = 50  # a larger batch starts from a wider pool

# Settings that a batch shares
SHARED_OPTIONS = 6
SHARED_APART = 0.1  # of a range
TRIAL_RUNS, TRIAL_EFFORT, TRIAL_POOL = 6, 0.3, 1_000

# The searches that a user may name
WIDEST_TRUST, FIRST_TRUST, NARROWEST_TRUST = 1.6, 0.8, 2.0**-7
GOOD_BATCHES = 3
FEWEST_BAD_RUNS, MOST_BAD_RUNS = 4, 20
LONGEST_LENGTHSCALE = 2.0  # or parameters that do nothing would squeeze the sides of those that matter
EXPLAINED_SHARE = 0.95
SLOPE_RUNS, SLOPE_STEP = 40, 0.1
RANDOM_DIRECTIONS, FIRST_DIRECTIONS, RUNS_PER_DIRECTION = 2, 4, 2

# The model's best settings
FRONT_POINTS = 12
WANTED_CHANCE, LEAST_CHANCE = 0.9, 0.5  # that they are feasible

# Scatter
NODE_PAIRS = 24
SCATTER_SIGMAS = 2.4  # between the mean under scatter and a limit
ROBUST_CHANCE = 0.98  # that the set-point has that much room

# A compromise
FRONT_EVERY = 4  # one run in so many goes to the whole front, whose ends are the compromise's scale
FRONT_SAMPLE = 1000
