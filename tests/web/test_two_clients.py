"""Two clients work on one campaign, each from what it last read."""

import random
from collections import Counter

import pytest

from nextrun import Campaign

CELLS = ("temperature", "yield", "impurity", "note", "status")
HUGE = 10**400


def read(robot):
    return {
        row["run"]: {name: row.get(name) for name in ("run", *CELLS)}
        for row in robot.get("/api/runs").json()["rows"]
    }


def some_request(rng, known, step):
    """A path and a body. Every value is unique, so that it can be told who wrote it."""
    run = rng.choice(list(known))
    seen, kind = [known[run]], rng.choice(["edit"] * 4 + ["cancel", "reopen", "erase", "add"])
    if kind in ("cancel", "reopen"):
        return f"/api/{kind}", {"runs": [run], "seen": seen}
    if kind == "add":
        return "/api/record", {"rows": [{"temperature": 100, "solvent": "THF", "yield": step}]}
    if kind == "erase":
        column = rng.choice(["yield", "impurity", "note"])
        return "/api/record", {"rows": [{"run": run}], "erase": {run: [column]}, "seen": seen}
    cells = {"temperature": 60 + step / 64, "yield": step, "impurity": step, "note": f"note {step}"}
    typed = dict(rng.sample(sorted(cells.items()), rng.randint(1, 2)))
    return "/api/record", {"rows": [{"run": run, **typed}], "seen": seen, "correct": rng.random() < 0.5}


@pytest.mark.parametrize("seed", [0, 1])
def test_no_value_is_replaced_that_its_author_had_not_seen(reactor, robot, seed):
    rng, counts = random.Random(seed), Counter()
    robot.post("/api/suggest", json={"n": 2, "fixed": {"temperature": 60}}).raise_for_status()
    now = read(robot)
    known, questions, applied = [now, now], [None, None], []
    for step in range(1, 150):
        client, before, chance = rng.randrange(2), now, rng.random()
        if chance < 0.25:
            known[client] = now
            continue
        if chance < 0.35 and applied:
            path, body, key = rng.choice(applied)
            robot.post(path, json=body, headers={"idempotency-key": key}).raise_for_status()
            assert read(robot) == before
            counts["repeated"] += 1
            continue
        if chance < 0.6 and questions[client]:
            (path, body, shown), questions[client] = questions[client], None
        else:
            path, body = some_request(rng, {run: known[client][run] for run in (1, 2)}, step)
            shown = {(run, name): row[name] for run, row in known[client].items() for name in CELLS}
        answer = robot.post(path, json=body, headers={"idempotency-key": str(step)})
        now = read(robot)
        if answer.status_code == 409:
            assert now == before
            counts["refused"] += 1
            run = body["seen"][0]["run"]
            listed = {(run, f["field"]): before[run][f["field"]] for f in answer.json()["faults"]}
            if path == "/api/record":
                questions[client] = path, {**body, "confirm": answer.json()["confirm"]}, shown | listed
            continue
        answer.raise_for_status()
        applied += [(path, body, str(step))] * answer.json()["changed"]
        counts["confirmed"] += "confirm" in body
        for run, row in before.items():
            for name in CELLS:
                if row[name] not in (None, now[run][name]):
                    assert row[name] == shown[run, name], (step, body)
                    counts["replaced"] += 1
        for name, value in body.get("rows", [{}])[0].items():
            assert name == "solvent" or now[body["rows"][0].get("run", len(now))][name] == value
    assert min(counts[kind] for kind in ("repeated", "refused", "confirmed", "replaced")) >= 3


def test_a_key_outlives_the_process_that_took_it(reactor, robot, file):
    rows = [{"temperature": 60, "solvent": "THF", "yield": 1}]
    with Campaign(file) as before_the_restart:
        before_the_restart.record(rows, request_id="7")
    assert robot.post("/api/record", json={"rows": rows}, headers={"idempotency-key": "7"}).json()[
        "added"
    ] == [1]
    assert len(read(robot)) == 1


def test_values_typed_under_another_unit_are_refused(earlier, robot):
    answer = robot.post("/api/record", json={"rows": [earlier[0]], "units": {"temperature": "K"}})
    assert "now °C, not K" in answer.json()["message"]
    assert len(read(robot)) == 6


def test_a_number_of_400_digits_gets_a_message(earlier, robot):
    requests = [
        ("/api/suggest", {"n": HUGE}),
        ("/api/suggest", {"fixed": {"temperature": HUGE}}),
        ("/api/suggest", {"fixed": {"solvent": HUGE}}),
        ("/api/cancel", {"runs": [HUGE]}),
        ("/api/reopen", {"runs": [-HUGE]}),
        ("/api/record", {"rows": [{"run": HUGE, "yield": 1}]}),
        ("/api/record", {"rows": [{"run": 1, "yield": HUGE}]}),
        ("/api/record", {"rows": [{"run": 1, "status": HUGE}]}),
        ("/api/record", {"rows": [{"run": 1, "yield": 1}], "seen": [{"run": HUGE}]}),
        ("/api/record", {"rows": [{"run": 1, "yield": 1}], "seen": [{"run": 1, "yield": HUGE}]}),
        ("/api/record", {"rows": [{"temperature": HUGE, "solvent": "THF", "yield": 1}]}),
        ("/api/predict", {"rows": [{"temperature": HUGE, "solvent": "THF"}]}),
        ("/api/predict", {"rows": [{"solvent": "THF"}], "fixed": {"temperature": HUGE}}),
        (f"/api/history?run={HUGE}", None),
        (f"/api/best?fix.temperature={HUGE}", None),
        (f"/run?number={HUGE}", None),
    ]
    answers = [robot.request("POST" if body else "GET", path, json=body) for path, body in requests]
    assert [i for i, answer in enumerate(answers) if not 400 <= answer.status_code < 500] == []


def test_a_number_of_400_digits_does_no_harm_as_a_page_or_a_label(earlier, robot):
    robot.post("/api/record", json={"rows": [{**earlier[0], "barcode": HUGE}]}).raise_for_status()
    pages = [f"/api/runs?offset={HUGE}&limit={HUGE}", f"/runs?page={HUGE}", f"/parts/pending?page={HUGE}"]
    for path in [*pages, "/api/runs", "/run?number=7", "/api/download/runs.csv", "/api/download/runs.xlsx"]:
        assert robot.get(path).status_code == 200, path[:30]
