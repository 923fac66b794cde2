"""Kept until `Campaign.leases` is gone."""

from functools import partial

from nextrun.campaign.state import CampaignState
from nextrun.campaign.suggesting import suggest_runs
from nextrun.runner import leases


class Leases(leases.Leases):
    def __init__(self, state: CampaignState, owner: str, seconds: float) -> None:
        super().__init__(state, partial(suggest_runs, state), owner, seconds)
