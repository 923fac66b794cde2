"""Whole campaigns on simulated processes."""

from nextrun.demos.catalogue import DEMOS, Demo, find_demo
from nextrun.demos.simulation import begin, comparisons, play, play_at_random, true_outcomes

__all__ = ["DEMOS", "Demo", "begin", "comparisons", "find_demo", "play", "play_at_random", "true_outcomes"]
