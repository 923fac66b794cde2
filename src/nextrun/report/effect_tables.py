"""Effects as tables of text, for the app, the report and the hand-over document."""

from nextrun.analysis.effects import Effects, OutcomeEffects
from nextrun.report.run_tables import ReportTable
from nextrun.wording import counted, listed

MOST_OUTCOMES, MOST_ROWS = 8, 60
MEANING = (
    "An effect is the change from the low end of a range to the high end, averaged over the other settings. "
    "A level is set against the other levels. a:b is an interaction, and a:a is curvature."
)


def effect_tables(effects: Effects) -> list[ReportTable]:
    """One for each outcome, with its main effects and the other terms of which the runs show a sign."""
    return [_table(found) for found in _outcomes(effects)]


def critical_parameters(effects: Effects) -> ReportTable:
    """A parameter is critical if it changes an outcome that has a limit, or a goal where none has a limit."""
    spec, rows = effects.ranking.spec, []
    judged = spec.limits or spec.objectives
    outcomes = [found for outcome in judged if (found := effects.of(outcome))]
    unknown = len(outcomes) < sum(outcome.name not in spec.formulas for outcome in judged)
    for j in [factor.column for factor in effects.contrasts.factors] if outcomes else ():
        verdicts = {found.outcome.name: found.factor_matters(j) for found in outcomes}
        verdicts |= {
            o.name: "yes"
            for o in judged
            if o.name in spec.formulas and spec.parameters[j].name in spec.names_behind(o.name)
        }
        changed, doubted = (
            [name for name in verdicts if verdicts[name] == word] for word in ("yes", "unclear")
        )
        critical = "yes" if changed else "unclear" if doubted or unknown else "no"
        rows.append([spec.parameters[j].label, critical, listed(changed), listed(doubted)])
    note = (
        f"A parameter is critical if, over its whole range, it changes an outcome that has a "
        f"{'limit' if spec.limits else 'goal'}. Treat one that is unclear as critical."
    )
    return ReportTable(["parameter", "critical", "changes", "may change"], rows, [False] * 4, note)


def _outcomes(effects: Effects) -> list[OutcomeEffects]:
    every = [found for outcome in effects.ranking.spec.shown if (found := effects.of(outcome))]
    return [found for found in every[:MOST_OUTCOMES] if found.terms]


def _table(found: OutcomeEffects) -> ReportTable:
    shown = sorted((each for each in found.terms if each.notable), key=lambda e: e.matters != "yes")[
        :MOST_ROWS
    ]
    text = f"{{:z.{max(found.decimals, 0)}f}}".format
    rows = [
        [e.label, text(e.effect), f"{text(e.low)} to {text(e.high)}", e.matters, found.note(e)] for e in shown
    ]
    header = ["term", f"effect on {found.outcome.label}", "90% interval", "matters", "note"]
    rest = len(found.terms) - len(shown)
    return ReportTable(
        header,
        rows,
        [False, True, True, False, False],
        f"Not listed: {counted(rest, 'more term')}." if rest else "",
    )
