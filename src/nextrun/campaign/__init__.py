"""`Campaign`, the public verbs, and the state that they share."""

from nextrun.campaign.campaign import Campaign

__all__ = ["Campaign"]
