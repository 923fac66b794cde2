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
FEW_TO_MANY, LENGTH_GROWTH = (3, 8), 0.75  # between so many parameters, the longest grows by this power

# Enlarging the safe set
GREEDY_EVERY = 3  # the campaign may end at any time, so these runs take what can be had now
WORTH_THE_WAY = math.log(3)  # how much better than the best safe setting a goal must score
STRIDE = 0.3  # the weight of a long step, against closeness to the goal
NOVELTY = 1.0  # the weight of a long step, against the acquisition
GOAL_EFFORT = 0.5
MOST_PLANNED = 30  # with so many runs waiting, more of them bring a goal no closer

# A hazard that steepens
WIDTH = 0.04  # of a range: the shortest distance over which it may grow by a factor of e
HIDDEN = 2.0  # the rise that noise may hide, in standard deviations
SLOPE_SIGMAS = 3.0
NEARBY, CLOSE_IN_TIME = 0.2, 10  # the distance and the number of runs over which readings are compared
STEEP = 0.5  # where the margin falls by this share within two widths, no direction counts as sideways
MOST_GROWTH = 8.0  # from one coarse level to the next
LEVEL_SIGMAS = 1.0  # the sd that is added to what the last level cost

# A running plant
CONTEXT_SIGMAS = 3.5
RECOVERY = 0.5  # the share of the way back that is counted on
RECENT_RUNS = 30  # that show how the context wanders
WAY_BACK_SIGMAS = 0.5  # more would keep to known ground, and not get far enough back
EXPLORE = 2.5  # of the confidence bound that chooses the runs
MOVES_AHEAD = 3  # of `max_change`: how far off a goal along the limit may be
GOAL_SIGMAS = 1.0  # of the confidence bound that chooses it
WORTH_THE_MOVES = 0.05  # how much better than the best safe setting it must be, on the model's scale

# Alarms
MOST_ALARMS = 3

# The safe set
KEPT_RUNS = 200  # of each kind, in a long campaign
STEPS_AHEAD = 4
