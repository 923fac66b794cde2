"""A quick round of the audit, and checks of the audit itself. The long round is in `benchmarks.audit`."""

import copy
import re
from collections import defaultdict
from importlib.util import find_spec
from pathlib import Path
from types import SimpleNamespace

import pandas as pd
import pytest

from benchmarks.audit.claims import claims
from benchmarks.audit.curves import as_told
from benchmarks.audit.features import FEATURES
from benchmarks.audit.generator import generate
from benchmarks.audit.invariants import INVARIANTS, broken
from benchmarks.audit.player import Error, play, run_numbers

# Each of these has broken an invariant that the first seeds leave whole.
TELLING_SEEDS = [61, 85, 89, 93, 97, 99, 148, 227, 252, 344, 463, 1161, 1363, 1659]

# Keys that need no feature, because they decide no answer.
UNAUDITED = {
    "where the runs are kept": ["storage"],
    "how stored runs are carried over an edit": [
        *(
            f"{section}.{key}"
            for section in ("parameters", "outcomes")
            for key in ("was", "convert", "renamed", "numbers_in")
        ),
        "parameters.earlier",
    ],
    "how a sheet becomes runs": [
        *("parameters.unit", "parameters.columns", "outcomes.columns"),
        *(f"sheet.{key}" for key in ("pattern", "decimal", "status", "done", "failed", "cells")),
        *(f"sheet.{key}" for key in ("id", "long", "day_first", "rows", "extras")),
    ],
}


@pytest.fixture(scope="module")
def plays(need):
    need(find_spec("rdkit"), "RDKit (the extra 'molecules')")
    cases = [generate(seed) for seed in (*range(30), *TELLING_SEEDS)]
    left_out = sorted(FEATURES.keys() - {name for case in cases for name in case.features})
    return [play(case) for case in (*cases, *(generate(seed, [name]) for seed, name in enumerate(left_out)))]


@pytest.fixture(scope="module")
def breaks(plays):
    found = defaultdict(list)
    for played in plays:
        for name, lines in broken(played).items():
            found[name].append(f"seed {played.case.seed} ({', '.join(played.case.features)}): {lines[0]}")
    return found


@pytest.mark.parametrize("name", INVARIANTS)
def test_invariant(breaks, name):
    assert not breaks[name], "\n".join(
        ["python -m benchmarks.audit --replay SEED shows more:", *breaks[name]]
    )


def test_the_round_reaches_every_kind_of_answer(plays):
    made = " ".join({claim for played in plays for claim, _ in claims(played)})
    for kind in ("90% interval", "p_feasible", "You can stop", "window", "confirmed", "safe mode", "slip"):
        assert kind in made


def _documented_keys():
    page = (Path(__file__).parents[1] / "docs" / "campaign-file.md").read_text(encoding="utf-8")
    keys = set()
    for section in re.split(r"^## ", page, flags=re.M):
        title, _, text = section.partition("\n")
        prefixes = {"Top of the file": [""], "Keys of both": ["parameters.", "outcomes."]}.get(title, [])
        if table := re.fullmatch(r"`\[(\w+)\]`", title):
            keys.add(table[1])
            prefixes = [f"{table[1]}."]
        cells = " ".join(re.findall(r"^\| (`.*?) \|", text, flags=re.M))
        keys |= {prefix + key for prefix in prefixes for key in re.findall(r"`(\w+)`", cells)}
    return keys


def _keys_of(spec):
    keys = set(spec) | {
        f"{section}.{key}" for section in ("method", "sheet") for key in spec.get(section, ())
    }
    return keys | {
        f"{s}.{key}" for s in ("parameters", "outcomes") for given in spec[s].values() for key in given
    }


def test_every_key_of_the_campaign_file_has_a_feature():
    documented = _documented_keys()
    assert {"aim", "related", "parameters.step", "outcomes.max", "outcomes.was", "sheet.date"} <= documented
    audited = {key for name in FEATURES for key in _keys_of(as_told(generate(1, [name]).spec))}
    excused = {key for keys in UNAUDITED.values() for key in keys}
    assert documented - audited - excused == set(), "add an entry to benchmarks/audit/features.py"


def test_a_seed_gives_the_same_case_with_three_to_six_features():
    for seed in range(12):
        first, second = generate(seed), generate(seed)
        assert (first.spec, first.history) == (second.spec, second.history)
        assert 3 <= len(first.features) <= 6


@pytest.mark.parametrize("cell", [[3, 5, 6, 7], "3, 5 to 7", "3, 5, 6 and 7"])
def test_run_numbers_are_read_from_lists_and_text(cell):
    assert run_numbers(cell) == {3, 5, 6, 7}


# An invariant that never breaks may be unable to. Each of these spoils a play, and the invariant must notice.


def _with_status(played, **fields):
    answers = played.answers[0]
    known = {name: getattr(answers.status, name) for name in dir(answers.status) if not name.startswith("_")}
    answers.status = SimpleNamespace(**known | fields)


def _suspect(played, outcome):
    findings = pd.DataFrame([{"outcome": outcome, "runs": [1], "kind": "outlier", "state": "suspected"}])
    _with_status(played, findings=findings, advice=["You can stop."])


def _raise_a_prediction(row):
    row["output_predicted"] += 2 * row["output_sd"]


def _set(rows, **cells):
    for row in rows:
        row.update(cells)


def _suggested(played):
    return [run.setting for run in played.batches[0].made]


SPOILERS = {
    "nothing_crashes": lambda p: p.errors.append(Error("best", False, "KeyError")),
    "refusals_are_documented": lambda p: p.errors.append(Error("predict", True, "No.")),
    "suggestions_are_allowed": lambda p: _set(_suggested(p), heat=100.25),
    "the_models_best_is_allowed": lambda p: _set(p.answers[0].model_best, hours=21),
    "an_announced_repeat_is_in_the_batch": lambda p: p.batches[0].advice.append(
        "The next batch repeats run 1."
    ),
    "findings_never_name_a_formula": lambda p: _suspect(p, "price"),
    "nobody_stops_while_a_finding_is_suspected": lambda p: _suspect(p, "output"),
    "every_verb_predicts_the_same": lambda p: _raise_a_prediction(p.answers[0].model_best[0]),
    "a_measurement_is_never_certain": lambda p: _set(p.answers[0].probes, output_sd=0.0),
    "chances_of_limits_multiply": lambda p: _set(p.answers[0].probes, p_feasible=1.0),
    "p_feasible_is_within_what_each_prediction_allows": lambda p: _set(
        p.answers[0].probes, p_feasible=0.9, impurity_predicted=9.0
    ),
    "no_gain_goes_beyond_what_is_possible": lambda p: _with_status(
        p, gain=SimpleNamespace(at_most={"output": 99.0})
    ),
    "status_gives_the_models_set_point": lambda p: _with_status(p, rows=lambda: [("Set-point", "heat = 49")]),
    "the_set_point_lies_inside_its_window": lambda p: _set(p.answers[0].window, set_point=-1),
    "the_window_is_around_the_models_best": lambda p: _set(p.answers[0].model_best, heat=49),
    "confirm_repeats_the_set_point": lambda p: _set(p.batches[-1].rows, heat=49),
    "the_window_stays_within_the_runs": lambda p: _set(p.answers[0].window, high=1e6),
    "units_change_nothing": lambda p: _raise_a_prediction(p.twin.probes[0]),
}


@pytest.fixture(scope="module")
def plain_play():
    return play(generate(1, ["long_history", "steps", "possible", "limit", "band", "settings_formula"]))


@pytest.mark.parametrize("name", SPOILERS)
def test_a_spoilt_answer_is_noticed(plain_play, name):
    played = copy.deepcopy(plain_play)
    assert list(INVARIANTS[name](played)) == []
    SPOILERS[name](played)
    assert list(INVARIANTS[name](played))
