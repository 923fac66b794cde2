"""The constants of the operating point. They were chosen on the training set of `benchmarks.window`."""

# What a window promises
SHARE_OUTSIDE = 0.01  # of its volume may miss a limit
CHECKED_SHARE = 0.008  # less, since it is counted on a sample of points
CONFIDENCE = 0.95  # that no more does
WIDENING = 1.4  # of the models' σ: the widest box seeks out the places where they err on the good side
GRADE_NARROWING = 0.45  # a normal in place of a grade's one-sided posterior has a tail on the wrong side
LEAST_SUCCESS = 0.9  # chance of a result, as a share of that of the usual run that gave one
FEWEST_RESULTS, RESULTS_PER_RANGE = 3, 2
WIDEST_HOLE = 0.07  # of a range, in the safe set
MOST_RANGES = 30

# The search for a box
FACE_RISK = 0.017  # the mean chance of missing a limit, on each face that can move
FIRST_STEP, LONGEST_STEP = 0.06, 0.12
EVENING = 0.06  # of a range's width, for each factor of e between a face's risk and the others'
START_POINTS, STARTS = 600, 4
ROUGH, FINE = (10, 48), (14, 160)  # rounds, and points on each face
CHECKED_POINTS, DRAWN_POINTS, DRAWS = 4096, 256, 400

# Runs that widen it
OPTIMISM, SOFTNESS = 0.3, 0.3  # in σ: how far beyond the expected limits the hoped-for box lies, and its blur
HOPED_SUCCESS = 0.6
SURROUNDINGS = 0.05  # of its width, on each side
REFERENCES, DOUBT_SIGMAS = 128, 2.2
VOUCHING_REACH = 0.15  # of a range: about how far around itself a run extends the safe set
NEARLY_ALL = 0.9  # of the width that the models expect: no more runs are needed

# Confirmation
AGREEMENT = 0.95  # the chance that runs which follow the models are all found to agree with them
