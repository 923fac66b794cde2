"""The constants of the operating point. They were chosen on the training set of `benchmarks.window`."""

# What a window promises
SIGMAS = 2.8  # between the expected value and each limit, at every setting in it
WIDENING = 1.4  # of the models' σ at a chosen setting: a search seeks out where they err on the good side
GRADE_NARROWING = 0.45  # a normal in place of a grade's one-sided posterior has a tail on the wrong side
LEAST_SUCCESS = 0.9  # chance of a result, as a share of that of the usual run that gave one
NEARER_SUCCESS = 3  # times nearer to a run that gave a result than to one that failed
LEVERAGE = 2.0  # times the highest of any run. The corners of an even design's span have about that
INTERACTION = 3.0  # times the largest of any run, for two settings. A sparse even design needs about 2
SHOWN_SIGMAS = 2.5  # of an effect, before an end of its parameter is put down to a limit
FEWEST_RESULTS, RESULTS_PER_RANGE = 3, 2
WIDEST_HOLE = 0.07  # of a range, in the safe set
MOST_RANGES = 30

# The set-point
TOLERANCES = 3  # on each side of it: how far the scatter of a setting reaches
BEST_RUNS = 5  # that say how large an sd a forecast of a gain may have
ROOMS = (0.025, 0.006)  # of each range, on both sides of it: what is wanted, and what will do
READING_SIGMAS = 2.0  # of a reading, between the expected value and each limit, all over that room
DEAREST_STEP_BACK = 1.0  # in standard deviations of a goal's readings

# The search for a box
START_POINTS, STARTS = 600, 3
FIRST_STEP, SHRINKING = 0.25, 0.7  # of a range: how far a face may move in one round, and its decay
ROUGH, FINE = 7, 12  # rounds
FINEST_STEP, LONGEST_STEP = 0.002, 0.06  # of a range, when one face moves at a time

# Runs that widen it
OPTIMISM = 0.3  # in σ: how far beyond the expected limits the hoped-for box lies
HOPED_SIGMAS = 0.5  # what is left of SIGMAS once more runs would hardly help
HOPED_SUCCESS = 0.6
SURROUNDINGS = 0.03  # of its width, on each side
REFERENCES, UNDECIDED_SIGMAS = 128, 2.2
SPAN_WORTH = 1.0  # of extending the runs' span by the box's whole width, beside removing all uncertainty
SAFE_SET_REACH = 0.15  # of a range: about how far around itself a run extends the safe set
NEARLY_ALL = 0.9  # of the width that the models expect: no more runs are needed
