"""A row whose unit was changed on the form: what was left as it stood is converted with it."""

from nextrun.editing import unconverted
from nextrun.errors import Remedy
from nextrun.loader.normalize import scale_of
from nextrun.sheets import same_unit
from nextrun.spec.scales import UNCHANGED, Scale, as_written, chained
from nextrun.web.form_fields import ColumnRow
from nextrun.web.form_keys import Keys, Place

_AMOUNTS = ("range", "numbers", "number", "curve")  # the kinds of row that can be converted


def change_of_unit(origin: ColumnRow, row: ColumnRow, entry: Keys, place: Place) -> Scale | None:
    """From the unit that the row had to the one that it has. Where that is not given, it is asked for."""
    kinds = [getattr(each, "kind", "") for each in (origin, row)]
    if not row.unit or same_unit(origin.unit, row.unit) or not all(kind in _AMOUNTS for kind in kinds):
        return None
    given = [how for old, how in entry.get("convert", {}).items() if same_unit(old, origin.unit)]
    if origin.unit and not given:
        message = (
            f"The unit of {row.name} was {origin.unit}, and is now {row.unit}. Say how that converts: "
            "it is 1 if only the label was wrong. The runs are converted, and so is a range or a limit that "
            "you have left as it was."
        )
        place.fault("convert", message, Remedy("convert", origin.unit))
    return _sound(given[0]) if given else None


def in_new_unit(before: Keys, entry: Keys, scale: Scale) -> Keys:
    """With its numbers converted, and its factors from other units leading on to the new one."""
    olds, typed = before.get("convert", {}), entry["convert"]
    onward = {old: chained(first, scale) for old, how in olds.items() if (first := _sound(how))}
    convert = {old: as_written(step) for old, step in onward.items()}
    convert |= {old: how for old, how in typed.items() if olds.get(old) != how}
    convert = {old: how for old, how in convert.items() if not same_unit(old, entry["unit"])}
    # A negative factor would turn a range or a limit round, which is for the user to do.
    numbers = unconverted(before, entry, scale if scale[0] > 0 else UNCHANGED)
    return entry | numbers | {"convert": convert}


def _sound(how: object) -> Scale | None:
    """Nothing for a factor with a mistake, which is marked elsewhere."""
    pair = scale_of(tuple(how) if isinstance(how, list) else how)
    is_sound = len(pair) == 2 and all(isinstance(part, int | float) for part in pair) and pair[0]
    return (pair[0], pair[1]) if is_sound else None
