"""First versions of a campaign file: a commented example, or a draft from a sheet of earlier runs."""

from nextrun.drafting.drafts import Draft, draft, template
from nextrun.drafting.roles import ROLES, Proposal
from nextrun.drafting.survey import Answers, Survey

__all__ = ["ROLES", "Answers", "Draft", "Proposal", "Survey", "draft", "template"]
