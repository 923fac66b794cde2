"""Features for what formulas can name besides parameters and outcomes: a level's property, and `sd`."""

from benchmarks.audit.features import feature, measure
from benchmarks.audit.truth import Case, Formula


@feature("candidates", weight=0.7)
def level_properties(case: Case) -> None:
    """In a rule, a condition, a limit on the settings and a formula of a measured outcome."""
    fees = {"carbon": 2.0, "silica": 0.5, "titania": 7.5, "zeolite": 30.0}
    table = [{"support": level, "fee": fee, "pores": case.rng.random()} for level, fee in fees.items()]
    case.parameters["support"] = {"values": list(fees), "descriptors": table}
    case.spec["rules"].append("support.fee < 20")
    case.rules.append(lambda s: fees[s["support"]] < 20)
    case.parameters["washes"] = {"range": [1, 4], "only_if": "support.fee > 1"}
    case.conditions["washes"] = lambda s: fees[s["support"]] > 1
    case.formulas["bill"] = Formula((), lambda v: fees[v["support"]] * v["hours"])
    case.outcomes["bill"] = {"formula": "support.fee * hours", "max": 100.0005}
    case.formulas["worth"] = Formula(("output",), lambda v: v["output"] / fees[v["support"]])
    case.outcomes["worth"] = {"formula": "output / support.fee"}


@feature(weight=0.7)
def scatter_limit(case: Case) -> None:
    """The scatter of four replicates changes fivefold over the settings, and has a limit."""
    measure(case, "firmness", lambda level: 40 + 30 * level, replicates=["F1", "F2", "F3", "F4"])
    roughness = case.surface("roughness", peaked=False)
    case.responses["firmness"].roughness = lambda setting: 5 ** (roughness(setting) - 0.5)
    case.scatters["spread"] = "firmness"
    case.outcomes["spread"] = {"formula": "sd(firmness)"}
    case.outcomes["spread"]["max"] = case.quantile("spread", 0.8)
