"""Contradictions: keys that are each well formed, and make no sense together.

Each check yields the key to change and what is wrong with it.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise

from nextrun.capacity import MAX_OBJECTIVES
from nextrun.errors import Wording, did_you_mean
from nextrun.sheets import header_key, is_number
from nextrun.spec import Column, Outcome, Parameter, Spec, reserved_names

Findings = Iterator[tuple[str, str]]

_EXCLUDES = {
    "formula": (
        ("noise", "values", "replicates", "detection_limit", "log"),
        "a formula is worked out, not read",
    ),
    "values": (
        ("noise", "possible", "replicates", "detection_limit", "safety", "convert", "log"),
        "a grade is one of its values, and no amount",
    ),
}

_NO_LOG = Wording("remove log.", "switch it off.")

LARGEST = 1e100
FINEST = 1e-12  # of a number's size; floats have little room below it


def check_parameter(parameter: Parameter) -> Findings:
    if parameter.range is not None and parameter.values is not None:
        yield "values", "A parameter has a range or values, not both. Remove one."
        return
    if parameter.range is not None:
        yield from _check_range(parameter, *parameter.range)
    elif parameter.values:
        yield from _check_values(parameter)
    else:
        key = "range" if parameter.values is None else "values"
        yield key, 'Give it range = [low, high], or a list such as values = ["a", "b"].'
        return
    if parameter.context and parameter.per_batch:
        yield "per_batch", "A context parameter is observed, not chosen for a batch. Remove one of the two."
    if parameter.context and parameter.only_if is not None:
        yield "only_if", "A context parameter is given for every batch, so it always applies. Remove one."
    if parameter.max_change is not None:
        if parameter.context:
            yield (
                "max_change",
                "A context parameter is observed, so its change cannot be limited. Remove one.",
            )
        elif parameter.max_change <= 0:
            yield "max_change", "It must be above 0. To hold a parameter still, give it a single value."
    yield from _check_tolerance(parameter)
    yield from _check_history(parameter)
    yield from _check_conversions(parameter)


def _check_range(parameter: Parameter, low: float, high: float) -> Findings:
    size, step = max(abs(low), abs(high)), parameter.step
    if low > high:
        yield (
            "range",
            "The lowest value comes first: " + Wording(f"[{high:g}, {low:g}].", f"{high:g} to {low:g}."),
        )
    elif low == high:
        yield (
            "range",
            "It has no width. To hold a parameter still, "
            + Wording(f"write values = [{low:g}].", f"list {low:g} as its only number."),
        )
    elif not 1 / LARGEST < size < LARGEST or high - low < 100 * FINEST * size:
        yield "range", "It is too large, small or narrow to compute with. Use another unit or zero point."
    elif step is not None and not FINEST * size < step <= high - low + FINEST * size:
        yield (
            "step",
            f"It must be above {FINEST * size:.0g} and no more than the range's width, {high - low:g}.",
        )
    if parameter.log and low <= 0:
        yield "log", "A log scale cannot reach 0. Start the range above 0, or " + _NO_LOG
    if step is not None and parameter.max_change is not None and 0 < parameter.max_change < step:
        yield "max_change", f"It is less than the step, {step:g}, so the parameter could never move."


def _check_values(parameter: Parameter) -> Findings:
    values = parameter.values or ()
    for value, count in Counter(values).items():
        if count > 1:
            hint = "" if parameter.categorical else " Write decimals with a point."
            yield "values", f"{value!r} is listed more than once.{hint}"
        if value == "":
            yield "values", 'An empty level would read as an empty cell. Give it a name, such as "none".'
    if parameter.step is not None:
        yield "step", "A step belongs to a range. With values, list each one."
    if parameter.categorical:
        for key in ("log", "max_change", "convert"):
            if getattr(parameter, key):
                yield (
                    key,
                    "It needs numbers, and these values are text. Remove it, or the quotes around them.",
                )
        return
    if any(
        abs(value) > (2**53 if isinstance(value, int) else LARGEST)
        for value in values
        if not isinstance(value, str)
    ):
        yield (
            "values",
            "A value is too large to compute with. If these are labels, "
            + Wording("put them in quotes.", "make them categories."),
        )
        return
    if parameter.log and parameter.bounds[0] <= 0:
        yield "log", "A log scale cannot reach 0. Keep only values above 0, or " + _NO_LOG
    gap = min((high - low for low, high in pairwise(map(float, values))), default=0)
    if parameter.max_change is not None and 0 < parameter.max_change < gap * (1 - 1e-9):
        yield "max_change", f"It is less than the smallest gap, {gap:g}, so the parameter could never move."


def _check_tolerance(parameter: Parameter) -> Findings:
    if parameter.tolerance is None:
        return
    if parameter.categorical:
        yield "tolerance", "A category cannot scatter. Remove tolerance."
    elif parameter.tolerance < 0:
        yield "tolerance", "It is a standard deviation, and cannot be negative."
    elif parameter.tolerance > parameter.bounds[1] - parameter.bounds[0] > 0:
        reason = "It is a standard deviation in the parameter's own unit, and is wider than the whole range."
        yield "tolerance", f"{reason} Give the scatter of one setting."


def _check_history(parameter: Parameter) -> Findings:
    if not parameter.categorical and isinstance(parameter.earlier, str):
        yield "earlier", "The parameter is a number, so this must be one too, without quotes."
    for old, new in parameter.renamed.items():
        if not parameter.categorical and isinstance(new, str):
            yield "renamed", f"The parameter is a number, so '{old}' must become one, without quotes."


def check_outcome(outcome: Outcome) -> Findings:
    low, high, goal = outcome.min, outcome.max, outcome.goal
    if low is not None and high is not None and low >= high:
        target = "To get close to one value, " + Wording(f"write goal = {low:g}.", "make it the target.")
        cause = Wording(f"min = {low:g} must be below max = {high:g}. ", "It must be below “At most”. ")
        yield "min", cause + ("Swap them." if low > high else target)
    if isinstance(goal, float) and ((low is not None and goal < low) or (high is not None and goal > high)):
        yield "goal", f"The target, {goal:g}, is outside this outcome's own limits. Move one of them."
    if outcome.noise_sd is not None and outcome.noise_sd < 0:
        yield "noise", "It is a standard deviation, and cannot be negative."
    if isinstance(outcome.noise, str) and is_number(outcome.noise):
        yield "noise", "Write a number without quotes or unit. In quotes, it is the header of a column."
    for key, (others, reason) in _EXCLUDES.items():
        for other in others if getattr(outcome, key) is not None else ():
            if getattr(outcome, other) not in (None, (), {}) and getattr(outcome, other) is not False:
                yield other, f"It does not go with {key}: {reason}. Remove one of the two."
    if len(outcome.replicates) == 1:
        yield (
            "replicates",
            "It needs the headers of two or more readings." + Wording(" For one, use columns."),
        )
    if outcome.renamed and not outcome.worded and str in map(type, outcome.renamed.values()):
        yield "renamed", "The outcome is a number, so each earlier grade must become one, without quotes."
    yield from _check_extent(outcome)
    if outcome.weight is not None and goal is None:
        yield "weight", "A weight says how much a goal counts. Add a goal, or remove weight."
    if outcome.weight is not None and outcome.weight <= 0:
        yield "weight", "It must be above 0. To leave an outcome out, remove its goal."
    if outcome.safety and not outcome.limited:
        yield (
            "safety",
            "It needs a limit to keep. "
            + Wording("Add max = … or min = ….", "Give “At least” or “At most”."),
        )
    yield from _check_conversions(outcome)


def _check_extent(outcome: Outcome) -> Findings:
    """Its grades or what is possible, and whether its limits and target lie among them."""
    values = outcome.values
    if values is not None and len({str(value).casefold() for value in values} - {""}) < max(len(values), 2):
        yield (
            "values",
            "It needs two or more different grades, from low to high" + Wording(': ["fail", "pass"].', "."),
        )
        return
    low, high = outcome.extent
    if not low < high:
        yield (
            "possible",
            "The lowest value comes first, and must be below the highest" + Wording(", as in [0, 100].", "."),
        )
        return
    target = outcome.goal if isinstance(outcome.goal, float) else None
    for key, beyond in {
        "min": outcome.min is not None and outcome.min > high,
        "max": outcome.max is not None and outcome.max < low,
        "goal": target is not None and not low <= target <= high,
        "detection_limit": outcome.detection_limit is not None and not low < outcome.detection_limit <= high,
    }.items():
        if beyond:
            yield (
                key,
                f"It lies beyond what {outcome.name} can be, {low:g} to {high:g}. Check it and its unit.",
            )


def _check_conversions(column: Column) -> Findings:
    for unit, (factor, offset) in column.convert.items():
        if factor == 0:
            yield "convert", f"The factor for '{unit}' is 0, which would erase the values."
        if unit == (column.unit or "") and (factor, offset) != (1, 0):
            yield (
                "convert",
                f"'{unit}' is today's unit. Name the earlier one here"
                + Wording(", and the new one in unit.", "."),
            )


def check_campaign(spec: Spec, *, has_candidates: bool) -> Findings:
    if all(parameter.context for parameter in spec.parameters):
        yield "parameters", "Every parameter is context, so nothing is left to choose. Add one to vary."
    if spec.aim == "learn" and not spec.measured:
        yield "outcomes", "There is nothing to learn. Add an outcome that is measured."
    if spec.aim != "learn" and not spec.objectives and not spec.limits:
        yield (
            "outcomes",
            "Nothing says what a good run is. Give an outcome "
            + Wording('goal = "max" or "min"', "a goal")
            + ", or a limit. To find out which parameters matter, "
            + Wording('write aim = "learn" at the top.', "plan runs to learn the process."),
        )
    if len(spec.objectives) > MAX_OBJECTIVES:
        fix = "Turn some goals into limits."
        yield (
            "outcomes",
            f"{len(spec.objectives)} objectives is more than the limit of {MAX_OBJECTIVES}. {fix}",
        )
    yield from _check_names(spec)
    yield from _check_headers(spec)
    yield from _check_aim(spec, has_candidates)
    yield from _check_method(spec, has_candidates)
    categories = [parameter.name for parameter in spec.parameters if parameter.categorical]
    for name in spec.sheet.other_levels:
        if name not in categories:
            yield "sheet.other_levels", f"'{name}' is not a category.{did_you_mean(name, categories)}"


def _check_names(spec: Spec) -> Findings:
    columns: Sequence[Column] = (*spec.parameters, *spec.outcomes)
    reserved = reserved_names(outcome.name for outcome in spec.outcomes)
    headers = {column.name: column for column in columns}
    earlier_names: dict[str, Column] = {}
    for column in columns:
        name = column.name
        key = f"{'parameters' if isinstance(column, Parameter) else 'outcomes'}.{column.entry}"
        if not name or name != name.strip() or not name.replace("\xa0", " ").isprintable():
            yield key, "A name cannot be empty, start or end with a space, or hold a tab or a line break."
        if name.lower() in reserved:
            yield key, f"nextrun's own tables have a column '{name.lower()}'. Choose another name."
        if headers[name] is not column and isinstance(column, Outcome):
            yield key, f"'{name}' is also a column of a curve. Choose another name."
        elif headers[name] is not column:
            yield key, f"It is both a parameter and an outcome. Call the outcome 'measured_{name}', say."
        for header in column.columns:
            if (other := headers.setdefault(header, column)) is not column:
                yield (
                    f"{key}.columns",
                    f"'{header}' already means '{other.name}'. A header can mean only one.",
                )
        for old in column.was:
            if (other := earlier_names.setdefault(old, column)) is not column:
                yield f"{key}.was", f"'{old}' has already become '{other.name}'. It can become only one."


def _check_headers(spec: Spec) -> Findings:
    """Those that a key names: each must be a column of its own."""
    columns = (*spec.parameters, *spec.outcomes)
    taken = {header_key(h): f"'{c.name}'" for c in columns for h in (c.name, *c.columns)}
    reserved = reserved_names(outcome.name for outcome in spec.outcomes)
    named = [("sheet.blocks", header, "batch") for header in spec.sheet.blocks]
    named += [] if spec.sheet.date is None else [("sheet.date", spec.sheet.date, "date")]
    if (sample := spec.sheet.id) is not None:
        named.append(("sheet.id", sample, "run" if sample.lower() == "run" else "batch"))
    if spec.sheet.long and not spec.sheet.long.key:
        yield (
            "sheet.long",
            "It needs name, the header of the analytes. Only the points of one curve do with at.",
        )
    if spec.sheet.long:
        # Without analytes, the header of the values may be the name of their curve.
        own = None if spec.sheet.long.name else "value"
        named += [
            ("sheet.long", header, "") for key, header in spec.sheet.long if header is not None and key != own
        ]
    for outcome in spec.outcomes:
        named += [(f"outcomes.{outcome.entry}.replicates", header, "") for header in outcome.replicates]
        if isinstance(outcome.noise, str):
            named.append((f"outcomes.{outcome.name}.noise", outcome.noise, f"{outcome.name.lower()}_sd"))
    for key, header, allowed in named:
        if not header_key(header) or header.lower() in reserved - {allowed}:
            yield key, f"'{header}' is empty, or a column of nextrun's own tables. Use another header."
        elif other := taken.get(header_key(header)):
            yield key, f"'{header}' is already used by {other}. It needs a column of its own."
        taken[header_key(header)] = key


def _check_aim(spec: Spec, has_candidates: bool) -> Findings:
    window = spec.aim == "window"
    if window and not spec.limits:
        reason = "A window is where the limits hold, and there are none."
        yield "aim", f"{reason} Add " + Wording("min = … or max = …", "a limit") + " to an outcome."
    if window and has_candidates:
        reason = "A window is a range for each parameter, and candidates allow only the listed settings."
        yield "aim", f"{reason} Remove one of the two."
    weighted = len(spec.objectives) > 1 and any(objective.weight for objective in spec.objectives)
    if spec.aim == "learn" and spec.method.search not in ("auto", "full"):
        yield "method.search", 'aim = "learn" looks at all that the rules allow. Use "auto".'
    if (spec.aim != "best" or weighted) and spec.method.acquisition != "auto":
        chooser = "weight" if spec.aim == "best" else f'aim = "{spec.aim}"'
        yield "method.acquisition", f'{chooser} chooses the runs in its own way. Use "auto".'


def _check_method(spec: Spec, has_candidates: bool) -> Findings:
    method, count = spec.method, len(spec.objectives)
    if count > 1 and method.acquisition in ("ei", "ieci", "ucb"):
        counterpart = "weighted_sum" if method.acquisition == "ucb" else "ehvi"
        reason = f'"{method.acquisition}" scores one objective, and there are {count}.'
        yield "method.acquisition", f'{reason} Use "{counterpart}" or "auto".'
    if method.search in ("pca", "random_embedding"):
        reason = f'"{method.search}" moves along directions in numeric ranges'
        if has_candidates:
            yield "method.search", f'{reason}, which would miss the candidates. Use "auto".'
        if all(parameter.range is None or parameter.context for parameter in spec.parameters):
            yield "method.search", f'{reason}, and there is no range to choose from. Use "auto".'
    if method.explore < 0:
        yield "method.explore", "It is a number of standard deviations, and cannot be negative."
    if method.safety_sigmas <= 0:
        yield "method.safety_sigmas", "It must be above 0. The usual value is 3, and more is more careful."
