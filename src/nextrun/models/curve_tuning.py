"""The numbers of the curve model, chosen on the generated curves of `benchmarks.curves`."""

import numpy as np

LATE_PENALTIES = np.logspace(-4, 2, 13)  # of the regression on early points, over their variance
MOST_COMPONENTS = 8  # in each stage
MOST_STAGES = 4
LEAST_COMPONENT = 0.01  # of the first one's standard deviation
ABOVE_NOISE = 1.5  # times the median singular value, where there are many
SHARED_SPREAD = 1.0  # of the mean variance of the places, added to that of each when it is standardized
SHARED_SKEW = 0.5  # how far each place's warp is drawn toward the mean of all
SAMPLED_PLACES = 48  # at which samples are worked out; more would be too slow
TESTED_PLACES = 4  # of a long curve, which are modelled alone; and as many again that have a stray reading
