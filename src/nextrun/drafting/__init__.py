"""First versions of a campaign file: a commented example, or a draft from a sheet of earlier runs."""

from nextrun.drafting.columns import SheetColumn
from nextrun.drafting.drafts import Draft, draft, template
from nextrun.drafting.roles import ROLES, Proposal, Role
from nextrun.drafting.rules import in_rule
from nextrun.drafting.survey import MOST_ASKED, Answers, Survey
from nextrun.drafting.text import column_names, file_text, outcome_names

__all__ = [
    "MOST_ASKED",
    "ROLES",
    "Answers",
    "Draft",
    "Proposal",
    "Role",
    "SheetColumn",
    "Survey",
    "column_names",
    "draft",
    "file_text",
    "in_rule",
    "outcome_names",
    "template",
]
