"""What should hold about as often as nextrun says. Each function yields claims, and whether each is true."""

from collections.abc import Iterator
from statistics import fmean, stdev

from benchmarks.audit.invariants.windows import corners
from benchmarks.audit.player import Answers, Play
from benchmarks.audit.readings import latest
from benchmarks.audit.truth import Case, Setting

Claims = Iterator[tuple[str, bool]]

Z90 = 1.6449
CHANCES = (0, 0.1, 0.5, 0.9, 1)
SMALL_GAIN = 0.1  # of the span of a goal's true values: with more than this left, it was too early to stop


def claims(play: Play) -> list[tuple[str, bool]]:
    kinds = (intervals, chances, effects, findings, stopping, windows, confirmations)
    told = [claim for answers in play.answers for kind in kinds for claim in kind(play.case, answers)]
    return [*told, *safe_runs(play)]


def _setting(case: Case, row: dict) -> Setting:
    return {name: row[name] for name in case.parameters}


def _new_readings(case: Case, setting: Setting, day: int) -> dict[str, float]:
    """One of each outcome, as the instrument would give it if it reported no bounds."""

    def one(name: str) -> float:
        response = case.responses[name]
        return case.truth(name, setting, day, case.rng.gauss(0, response.noise * response.roughness(setting)))

    read = {name: one(name) for name in case.responses}
    for name, of in case.replicate_sds.items():
        singles = [one(of) for _ in case.outcomes[of]["replicates"]]
        read |= {name: stdev(singles), of: fmean(singles)}
    return read | {name: formula.value(setting | read) for name, formula in case.formulas.items()}


def intervals(case: Case, answers: Answers) -> Claims:
    amounts = [name for name in case.outcomes if case.parts(name) and name not in case.having("values")]
    for where, rows in {"anywhere": answers.probes, "at the model's best": answers.model_best[:1]}.items():
        for row in rows:
            read = _new_readings(case, _setting(case, row), answers.today)
            for name in amounts:
                value, sd = row.get(f"{name}_predicted"), row.get(f"{name}_sd")
                if value is not None and sd is not None:
                    yield f"a reading {where} is in its 90% interval", abs(read[name] - value) <= Z90 * sd
                    yield f"a reading {where} is within 4 sd", abs(read[name] - value) <= 4 * sd


def chances(case: Case, answers: Answers) -> Claims:
    limits = {name: case.limits(name) for name in case.having("min", "max")}
    for row in answers.probes if limits else ():
        if (chance := row["p_feasible"]) is not None:
            read = _new_readings(case, _setting(case, row), answers.today)
            feasible = not case.fails(row) and all(
                low <= read[n] <= high for n, (low, high) in limits.items()
            )
            i = sum(chance >= edge for edge in CHANCES[1:-1])
            yield f"a run with p_feasible {CHANCES[i]:.1f} to {CHANCES[i + 1]:.1f} is feasible", feasible


def effects(case: Case, answers: Answers) -> Claims:
    """Of ranges that can go from end to end whatever the other settings are."""
    held = case.rules or case.conditions or case.mixture or case.having("final") or "candidates" in case.spec
    for row in () if held else answers.effects:
        name, outcome = row["term"], row["outcome"]
        if "range" in case.parameters.get(name, {}) and outcome in case.responses:
            low, high = (
                fmean(case.truth(outcome, setting | {name: end}, answers.today) for setting in case.sample)
                for end in case.parameters[name]["range"]
            )
            yield "a main effect is in its 90% interval", row["low"] <= high - low <= row["high"]
            if row["matters"] == "yes":
                yield "a main effect that matters has the right sign", row["effect"] * (high - low) > 0


def findings(case: Case, answers: Answers) -> Claims:
    """Shifts, drift and batch effects can look alike, so any of them bears out a finding of another."""
    for outcome, runs, kind, state in answers.findings:
        if kind == "outlier":
            yield from (
                (f"an outlier that is {state} is a slip", outcome in answers.made[n].slips) for n in runs
            )
        else:
            yield f"a {kind} that is {state} is real", any(d.outcome == outcome for d in case.disturbances)
    for number, run in answers.made.items():
        for outcome in run.slips:
            yield "a slip is named", any(f.outcome == outcome and number in f.runs for f in answers.findings)


def stopping(case: Case, answers: Answers) -> Claims:
    if not answers.says_stop or not answers.best or "aim" in case.spec:
        return
    goals, limits, day = case.having("goal"), case.having("min", "max"), answers.today
    best = [_setting(case, row) for row in answers.best]
    if not goals:
        yield (
            "at 'You can stop', a run truly meets the limits",
            any(case.truly_within(s, day, limits) for s in best),
        )
        return
    held = {name: latest(answers.made.values()).setting[name] for name in case.having("context")}
    held |= {name: case.parameters[name]["final"] for name in case.having("final")}

    def costs(setting: Setting) -> list[float]:
        return [case.cost(goal, case.truth(goal, setting | held, day)) for goal in goals]

    spans = [max(column) - min(column) for column in zip(*map(costs, case.sample), strict=True)]
    rivals = [costs(s) for s in case.sample if case.truly_within(s | held, day, limits) and not case.fails(s)]
    front = list(map(costs, best))
    leads = (
        min(max((b - r) / span for b, r, span in zip(run, rival, spans, strict=True)) for run in front)
        for rival in rivals
    )
    yield "at 'You can stop', little is left to gain", max(leads, default=0) <= SMALL_GAIN


def windows(case: Case, answers: Answers) -> Claims:
    if answers.window:
        limits, set_point = (
            case.having("min", "max"),
            {r["parameter"]: r["set_point"] for r in answers.window},
        )
        yield "a window holds at its set-point", case.truly_within(set_point, answers.today, limits)
        held = all(
            case.truly_within(corner, answers.today, limits) for corner in corners(case, answers.window)
        )
        yield "a window holds at all its corners", held


def confirmations(case: Case, answers: Answers) -> Claims:
    if answers.confirmed and (limits := case.having("min", "max")):
        held = all(case.truly_within(run.setting, run.day, limits) for run in answers.confirming)
        yield "confirmed settings truly meet the limits", held


def safe_runs(play: Play) -> Claims:
    if limits := play.case.having("safety"):
        for run in (run for batch in play.batches for run in batch.made):
            yield "a run in safe mode is truly safe", play.case.truly_within(run.setting, run.day, limits)
