"""One setting of all the parameters, by name and in words."""

from collections.abc import Mapping
from typing import Any

from nextrun.arrays import Floats
from nextrun.records import Records
from nextrun.spec import Spec
from nextrun.wording import listed, setting_text, with_unit

SETTINGS_SHOWN = 20


def settings_at(records: Records, point: Floats) -> dict[str, Any]:
    """The value of each parameter that applies at `point`, which is one row."""
    return {name: value for name, (value,) in records.space.settings(point).items() if value is not None}


def settings_text(spec: Spec, settings: Mapping[str, Any]) -> str:
    """Such as "T = 80 °C and solvent = water", in the order of the campaign file."""
    given = (p for p in spec.parameters if settings.get(p.name) is not None)
    return listed(
        (f"{p.name} = {with_unit(setting_text(settings[p.name]), p)}" for p in given), SETTINGS_SHOWN
    )
