"""The verdicts on a campaign's confirmations, as a table and in words."""

import pandas as pd

from nextrun.handover.recommendation import Recommendation
from nextrun.handover.settings import settings_at
from nextrun.handover.verdict import verdicts
from nextrun.handover.window import Window
from nextrun.records import Records
from nextrun.spec import Spec
from nextrun.storage import local_time
from nextrun.wording import listed

MOST_EARLIER = 3


def confirmation_columns(spec: Spec) -> list[str]:
    own = ["confirmation", "verdict", "date"]
    return own + [f"{p.name} (setting)" if p.name in own else p.name for p in spec.parameters]


def confirmation_table(records: Records) -> pd.DataFrame:
    """A row for each confirmation, with its set-point. The notes give the grounds of each verdict."""
    found = verdicts(records)
    set_points = [each.record.set_point.settings if each.record.set_point else {} for each in found]
    rows = [
        [
            *(each.confirmation.number, each.state, local_time(each.confirmation.date)),
            *(settings.get(parameter.name) for parameter in records.spec.parameters),
        ]
        for each, settings in zip(found, set_points, strict=True)
    ]
    table = pd.DataFrame(rows, columns=confirmation_columns(records.spec))
    table.attrs["notes"] = [each.sentence for each in found]
    return table


def verdict_sentences(recommendation: Recommendation, window: Window | None) -> list[str]:
    """The latest verdict, and each earlier one that is no confirmation. Every one names its own settings.

    `window` is the one that is shown beside them, if any.
    """
    if not (found := verdicts(recommendation.surrogates)):
        return []
    *earlier, latest = found
    sentences = [latest.sentence]
    if recommendation and latest.state == "confirmed":
        surrogates = recommendation.surrogates
        if not latest.is_for(settings_at(surrogates, recommendation.point)):
            sentences[0] += " It does not cover today's set-point, which differs."
        elif (
            window
            and window.box
            and not all(latest.covers(settings_at(surrogates, end[None])) for end in window.ends)
        ):
            sentences[0] += " Today's window reaches beyond the ranges that were stored with it."
    unconfirmed = [each for each in reversed(earlier) if each.state != "confirmed"]
    for each in unconfirmed[:MOST_EARLIER]:
        which = f"confirmation {each.confirmation.number}, {each.where}"
        sentences.append(f"The earlier {which}, is {each.state}: {each.grounds}.")
    if older := [each.confirmation.number for each in unconfirmed[MOST_EARLIER:]]:
        sentences[-1] += f" Before that, {listed(older[::-1])} confirmed nothing either."
    return sentences
