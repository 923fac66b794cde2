"""What the runs say as they stand, before any model."""

from nextrun.records.formulas import formula_table
from nextrun.records.goals import band, cost_of, grade_edges, grade_of, margin, marks, sign_of, stated_limits
from nextrun.records.records import Records
from nextrun.records.timeline import Timeline

__all__ = [
    "Records",
    "Timeline",
    "band",
    "cost_of",
    "formula_table",
    "grade_edges",
    "grade_of",
    "margin",
    "marks",
    "sign_of",
    "stated_limits",
]
