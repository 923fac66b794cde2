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
TAIL_SD = 0.25  # of the way beyond them, added to σ in the outcome's units
LOG_SPAN = 100.0  # readings that differ by this factor are also tried on a log scale
LOG_REACH = 10.0  # of their span: how far above them that scale keeps its curve
FAILURE_LUCK = 0.02  # the classifier's noise, against a variance of 1: most failures have a cause
SUSPECT_NOISE, SHORTER_START = 0.1, 1.5  # a fit with more noise is tried from shorter log lengthscales
FEWEST_SETTINGS = 3  # at which an outcome must have been read before a prediction is given
FITTED_RUNS = 200  # a kernel has few hyperparameters, and more runs hardly change them
MOST_FITTED_RUNS = 600  # with many parameters
EXACT_RUNS = 1_200
INDUCING_RUNS = 600

# Outliers, shifts and drift
FEWEST_FOR_SELECTION = 8  # among fewer readings, none can be told from the outcome's own shape
SUSPECT_SIGMAS = 2.8  # from what the other runs predict, for a reading to be judged without it
MISTYPED_SIGMAS, OUTLIER_GAP = (
    1.8,
    0.25,
)  # enough for one that may be mistyped, so far beyond the others' range
WILD_GAP = 5.0  # a reading so many times the others' range beyond them is always asked about
LATER_OUTLIER_SIGMAS = 4.0  # the same in a long campaign, among the readings that the fit did not see
OUTLIER_SHARE = 0.12  # of the others' range: a smaller error is not worth a question
OUTLIER_COST = 2.7  # the log odds that a mistake must have over a true reading
MISTYPED_SHARE = 0.6  # of the mistakes that land well beyond the other readings
FREEDOM = (2.5, 8.0)  # of the Student's t that true readings follow; the least is also for distinct choices
READINGS_PER_FREEDOM = 4
MOST_OUTLIERS = 0.25  # of the readings
PLACEHOLDER_SIZE = 30.0  # a value so many times the largest, and the same each time, is no measurement
SUSPECT_REACH = 0.25  # of the uncertainty around a suspected reading, in standard deviations of the settings
ROUGH_LENGTHSCALE = 0.3  # of the peaks and cliffs that an outlier or a shift has to be told from
IDENTIFIED_SIGMAS = 3.0  # by which it must still be seen among them
EFFECT_COST, STEP_COST = 2.0, 4.0  # the log odds against one; a step may be anywhere
LEAST_PROMISE = 0.3  # the share of those odds that it must overcome with the kernel held, to be fitted
EFFECT_PRIOR = (-2.0, 1.8)  # of its log variance
WANDERING = 0.3  # the variance of drift's random walk, beside that of its steady slope
LASTING_RUNS = 6  # for each level of a block, on average, for the latest to be today's
FEWEST_SHIFTED = 3  # readings on each side of a step
SUSPECTED_ODDS = 2.5  # the log odds for an effect to be asked about
ESTABLISHED_ODDS = 4.0  # and to be corrected for, if the runs identify it
LEAST_EFFECT = 0.02  # of the readings' range: a smaller one does not matter
MOST_REPEATS, REPEATS_AMONG = 3, 12  # that test a suspected effect, among so many of the latest runs
REFERENCE_VARIANCE = 0.25  # the variance of the best run today, over that of a reading, that earns a repeat
CLEAR_LEAD = 0.4  # standard deviations by which a run must lead the best reading to take its place
MISFIT, LISTED_MISFIT = 0.1, 0.5  # the share of a run's residual that is real, when the best is named

# Drift in an outcome that bears on safety
SAFETY_DRIFT_COST, SAFETY_STEP_COST = 2.0, 4.0  # the log odds against a drift, and against a sudden shift
SAFETY_STEP_SIGMAS = 2.0  # by a score test, for a shift to be fitted
SAFETY_TOLD_ODDS = 2.0  # the log odds beyond which it is reported, and not only allowed for
DRIFT_RUNS = 600  # the latest, in a long campaign

# The initial design
STARTING_RUNS = 5
FORMULA_STARTING_RUNS = 3  # where each goal is a formula of several readings, a run tells more
DESIGN_SAMPLE = 200

# The incumbents
INCUMBENT_CHANCE = 0.5  # of meeting the limits
MOST_INCUMBENTS = 300  # for each objective
EXACT_INCUMBENTS = True  # compare a run with the best one, and leave out their covariance
MOST_FANTASIES = 2_000  # pending runs that are conditioned on

# Once nothing is left to gain near the best run
EXPLORATION_BONUS = 6e-3  # the gain that a model may have missed in a usual gap, with one parameter
FOCUSING_RUNS, MOST_FOCUS = 10, 4  # for every so many planned, the bonus falls e times for each σ behind
MOST_AVOIDED = 300
CONVERGED = 8.0  # the log of how far the bonus must exceed every expected gain

# The learnt correction
LEARNED_RUNS = 150  # the best ones, which it is told of

# One objective
AUGMENTED_EI = True
IECI_REFERENCES = 96
FORMULA_SD = 0.6  # the share of its parts' σ by which a formula's runs are chosen; see benchmarks.formulas
EDGE_PENALTY = 1.2  # for a formula: a corner is taken to be worse than predicted by twice so many σ
CURVE_PENALTY = 0.7  # and a curve's distance by so many σ more, anywhere; see benchmarks.curves
MOST_SAMPLED_RUNS = 12  # planned runs whose results are sampled, for a formula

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
PRUDENCE = 0.7  # standard deviations that are taken off a prediction, to choose them
WANTED_CHANCE, LEAST_CHANCE = 0.9, 0.5  # that they are feasible

# Input noise
NODE_PAIRS = 24
INPUT_NOISE_SIGMAS = 2.4  # between the mean under scatter and a limit
ROBUST_CHANCE = 0.98  # that the set-point has that much room

# A compromise
FRONT_EVERY = 4  # one run in so many goes to the whole front, whose ends are the compromise's scale
FRONT_SAMPLE = 1000

# aim = "learn": python -m benchmarks.learning
SCREENING_SHARE = 0.5  # of the terms of a quadratic model: designs of fewer runs are D-optimal
DESIGN_VARIANCES = {"matern": 0.3, "linear": 1.0, "quadratic": 0.1, "constant": 4.0}
DESIGN_LENGTH, DESIGN_NOISE = 0.4, 0.05  # with those variances, the prior of the first design
DESIGN_CURVATURE = 0.019  # for each factor, or among many the interactions would leave no run at a middle
WHOLE_PLOT_SHARE = 0.5  # of the noise, with per_batch
DESIGN_REFERENCES, MOST_DESIGNED_FOR, MOST_DESIGNED_AROUND = 256, 6, 500  # points, outcomes and runs
EXCHANGE_PASSES, FEWEST_EXCHANGES, EXCHANGE_WORK = 4, 8, 16_000_000  # the last is exchanges × runs²
EXCHANGE_POOL, EXCHANGE_STEP = 300, 0.15
ALIASED, MOST_ALIASED_COLUMNS = 0.97, 24  # the correlation of two terms, whose settings may be a little off
WHOLE_DESIGN, MOST_PURE_ERROR = 16, 6  # a batch of so many runs gets up to so many repeats
