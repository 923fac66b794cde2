"""Safe mode's numbers. `python -m benchmarks.safety_training` checks a change on generated hazards."""

import math

# How far a run may be from one that read safe
REACH = 0.15  # in the unit cube
REACH_OF_ONE = 0.06  # with few parameters a step heads straight for a hazard, and the way is short
FULL_REACH_RUNS = 5  # with fewer, little is known of the slopes, and the reach is shorter
COARSE = 0.08  # a parameter whose levels lie further apart moves one level at a time
CONTEXT_REACH = 0.16  # a context is not chosen and never repeats exactly, so it has a reach of its own
EXCLUSION_RADIUS = 0.25
LEAST_EXCLUSION_RADIUS = 0.04

# The cautious model
LONGEST_LENGTHSCALE = 0.45
UNRELATED = 0.05  # a lengthscale at which one level of a category says nothing of another
RESERVE = 0.045
HOPED_RESERVES = 2.0  # the margin that a goal must be expected to have
NEARBY, SHORTEST_BASE = 0.2, 0.04  # the distances over which slopes are measured
NOISE_SIGMAS = 3.0  # a smaller change between two readings is no slope
STEEPENING = 0.5  # for each of safety_sigmas

# Enlarging the safe set
GREEDY_EVERY = 3  # the campaign may end at any time, so these runs take what can be had now
WORTH_THE_WAY = math.log(3)  # how much better than the best safe setting a goal must score
STRIDE = 0.3  # the weight of a long step, against closeness to the goal
NOVELTY = 1.0  # the weight of a long step, against the acquisition
GOAL_EFFORT = 0.5
MOST_PLANNED = 30  # with so many runs waiting, more of them bring a goal no closer

# Drift
LEAST_DRIFT = 0.05  # of the margin
DRIFT_SIGMAS = 3.0
MOST_REPEATS = 500

# Alarms
MOST_ALARMS = 3

# The safe set
KEPT_RUNS = 200  # of each kind, in a long campaign
STEPS_AHEAD = 4
