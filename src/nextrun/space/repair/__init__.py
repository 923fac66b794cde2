"""Moves points to nearby ones that meet the rules, as printed.

Rules that share parameters form a group, which is repaired on its own in three steps: `choices` settles
each "or" and each count, `projection` meets the comparisons that remain as if every value could be
dialled in, and `rounding` finds values that can be. Only the rules' own exact verdict lets a point out.
"""

from nextrun.space.repair.repair import Repair

__all__ = ["Repair"]
