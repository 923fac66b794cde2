"""First versions of a campaign file: a commented example, or a draft from a sheet of earlier runs."""

from nextrun.drafting.drafts import Draft, draft, survey_columns, template

__all__ = ["Draft", "draft", "survey_columns", "template"]
