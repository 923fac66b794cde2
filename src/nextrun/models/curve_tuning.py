"""The numbers of the curve model. `python -m benchmarks.curves runs` measures them on generated curves."""

MOST_COMPONENTS = 8  # in each stage
MOST_STAGES = 4
LEAST_COMPONENT = 0.01  # of the first one's standard deviation
ABOVE_NOISE = 1.5  # times the median singular value, where there are many
SHARED_SPREAD = 0.1  # of the mean variance of the places, added to that of each when it is standardized
