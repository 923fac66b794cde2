"""A case has an outcome for each point of a curve, and a formula for its distance. nextrun gets one curve."""

import math
from typing import Any

BY_PLACE = {"wanted": "goal", "min": "min", "max": "max"}


def as_told(spec: dict[str, Any]) -> dict[str, Any]:
    """With one outcome in place of those that have the keys `curve` and `place`."""
    outcomes = {name: keys for name, keys in spec["outcomes"].items() if "curve" not in keys}
    for name in dict.fromkeys(keys["curve"] for keys in spec["outcomes"].values() if "curve" in keys):
        points = [keys for keys in spec["outcomes"].values() if keys.get("curve") == name]
        asked = (key for key in BY_PLACE if any(key in point for point in points))
        at = [point["place"] for point in points]
        steps = {"from": at[0], "to": at[-1], "step": 1}
        outcomes[name] = {"at": steps if at == list(range(at[0], at[-1] + 1)) else at, "at_unit": "h"}
        outcomes[name] |= {BY_PLACE[key]: [point.get(key, math.nan) for point in points] for key in asked}
        outcomes[name] |= {"safety": True} if any(point.get("safety") for point in points) else {}
    return spec | {"outcomes": outcomes}
