"""The form that changes a campaign, through the API that its page calls."""

import re
import tomllib

import pytest

from nextrun import Campaign
from nextrun.web.campaign_file import hide_secrets
from nextrun.web.form_change import Change
from nextrun.web.form_reading import form_of
from tests.web.actions import record, stored

EVERYTHING = """\
aim = "window"
repeats = true
rules = ["t + dose <= 120", "a + `part b` == 100"]

[parameters]
t = { range = [50, 150.5], step = 1, unit = "°C", tolerance = 1.5, guess = 95, max_change = 20 }
a = { range = [1, 99], log = true, per_batch = true, convert = { g = 2, F = [0.5, -17] } }
"part b" = { values = [1, 50.5], context = true, columns = ["B"] }
additive = { values = ["none", "19"], renamed = { old = "none" }, guess = "19", smiles = true }
dose = { range = [0.1, 5], earlier = 1, only_if = "additive != 'none'" }
scale = { values = ["bench", "pilot"], final = "pilot", run_cost = [1, 10] }
ligand = { values = "ligands.csv", smiles = "SMILES", descriptors = "ligands.csv" }

[outcomes]
yield = { goal = "max", weight = 3, possible = [0, inf], expect = "k * t", constants = { k = [0.1, 2] } }
strength = { goal = 7.5, noise = "strength_sd" }
hardness = { min = 60, replicates = ["H1", "H2"], noise = 2, safety = true }
impurity = { max = 0.5, detection_limit = 0.02 }
total = { formula = "impurity + hardness", goal = "min" }
stable = { values = ["fail", "pass"], min = "pass" }
feel = { values = [1, 2, 3], goal = "max" }
look = { values = ["dull", "fair", "bright"], min = "fair" }
colour = {}

[related]
paper = "screen.csv"

[sheet]
blocks = ["lot"]
date = "Date made"
day_first = false
decimal = ","
extras = ["crude"]
status = "Worked?"
done = ["yes"]
failed = ["no"]
pattern = "Week*"
other_levels = { additive = ["water"] }
cells = { trace = "<1", x = "", t = { rt = 22, "" = 20 } }
rows = { Max = "skip" }
"""

COMMENTED = """\
# Ann's reactor. Method: https://example.org:8080/a, ask ann@example.org
seed = 1
rules = ["temperature<=140"]  # the seal

[parameters]
temperature = { range = [50, 150], step = 1, unit = "°C" }  # the jacket
solvent     = { values = ["MeOH", "THF"] }

# From the HPLC.
[outcomes]
yield = { goal = "max", unit = "%" }
impurity = { max = 2 }

[method]
explore = 3
"""


@pytest.fixture
def plan(reactor, file, robot):
    file.write_text(COMMENTED, encoding="utf-8")
    return robot.get("/api/plan").json()


def save(robot, plan):
    """The faults, as a page gets them."""
    answer = robot.put("/api/plan", json=plan, headers={"nextrun-page": "1"})
    assert answer.status_code == 200
    faults = answer.json()["faults"] if "nextrun-failure" in answer.headers else []
    assert bool(faults) == ("nextrun-failure" in answer.headers), answer.json()
    assert not [fault for fault in faults if re.search(r"\w = |[\[{]", fault["message"])]
    return faults


def places(faults):
    return {(fault["field"], fault["row"]) for fault in faults}


def test_every_key_can_be_typed_into_an_empty_form():
    document = tomllib.loads(EVERYTHING)
    change = Change("", form_of(document))
    assert change.faults == []
    assert tomllib.loads(change.text) == document


def test_an_untouched_form_changes_no_letter():
    assert Change(EVERYTHING, form_of(tomllib.loads(EVERYTHING))).text == EVERYTHING


def test_costs_follow_their_levels_into_another_order():
    form = form_of(tomllib.loads(EVERYTHING))
    form.parameters[5].levels = "pilot\nbench"
    assert tomllib.loads(Change(EVERYTHING, form).text)["parameters"]["scale"]["run_cost"] == [10, 1]


def test_a_new_name_is_followed_wherever_the_old_one_stood():
    form = form_of(tomllib.loads(EVERYTHING))
    form.parameters[0].name, form.parameters[1].name, form.parameters[3].name = "oven temp", "water", "none"
    after = tomllib.loads(Change(EVERYTHING, form).text)
    assert after["rules"] == ["`oven temp` + dose <= 120", "water + `part b` == 100"]
    assert after["parameters"]["dose"]["only_if"] == "none != 'none'"
    assert after["outcomes"]["yield"]["expect"] == "k * `oven temp`"
    assert after["sheet"]["cells"]["oven temp"]["rt"] == 22


def test_comments_and_keys_that_the_form_lacks_survive(plan, robot, file):
    plan["form"]["parameters"][0]["high"] = "160,5"
    plan["form"]["parameters"].append({"name": "time", "low": "1", "high": "9"})
    expected = COMMENTED.replace("150]", "160.5]").replace(
        '"THF"] }\n', '"THF"] }\ntime = { range = [1, 9] }\n'
    )
    for _ in range(2):  # a retry is no conflict
        assert save(robot, plan) == []
    assert file.read_text(encoding="utf-8") == expected


def test_a_comment_with_a_web_address_is_no_password():
    assert hide_secrets(COMMENTED) == COMMENTED
    assert "hunter2" not in hide_secrets("# https://ann:hunter2@example.org/")


def test_a_hidden_storage_line_survives_the_form(reactor, robot, file):
    head = 'storage = "runs.db"  # password = none\n'
    file.write_text(head + reactor, encoding="utf-8")
    plan = robot.get("/api/plan").json()
    assert "runs.db" not in plan["text"]
    plan["form"]["rules"] = "temperature < 140"
    assert save(robot, plan) == []
    assert tomllib.loads(file.read_text(encoding="utf-8"))["storage"] == "runs.db"


def test_a_stale_form_is_refused(plan, robot, file):
    theirs = COMMENTED.replace("explore = 3", "explore = 4")
    file.write_text(theirs, encoding="utf-8")
    plan["form"]["parameters"][0]["high"] = "160"
    assert [fault["remedies"][0]["key"] for fault in save(robot, plan)] == ["seen"]
    assert [fault["remedies"][0]["key"] for fault in save(robot, plan | {"is_draft": True})] == ["seen"]
    assert file.read_text(encoding="utf-8") == theirs


def test_every_mistake_comes_in_one_round_and_in_plain_words(plan, robot, file):
    form = plan["form"]
    form["parameters"] += [
        {"name": "a", "low": "9", "high": "1"},
        {"name": "b", "low": "ten", "high": "20"},
        {"name": "c", "low": "0", "high": "1", "log": True},
        {"name": "scale", "kind": "categories", "levels": "bench\npilot", "final": "pilot"},
    ]
    form["outcomes"] += [
        {"name": "wall", "goal": "min", "safety": True},
        {"name": "pH", "min": "7", "max": "7"},
    ]
    form["rules"] = "temperature > 200\na + b < 3"
    form["related"] = [{"name": "paper"}]
    assert places(save(robot, plan)) == {
        *[("parameters.low", 3), ("parameters.low", 4), ("parameters.log", 5), ("parameters.final", 6)],
        *[("outcomes.safety", 3), ("outcomes.min", 4), ("rules", None), ("related.file", 1)],
    }
    assert file.read_text(encoding="utf-8") == COMMENTED


@pytest.mark.parametrize("path", ["missing.csv", "../outside.csv", "reactor.toml", "unlike.csv"])
def test_a_head_start_that_cannot_be_used_is_not_saved(plan, robot, file, path):
    file.with_name("unlike.csv").write_text("time,yield\n1,2\n")
    plan["form"]["related"] = [{"file": path}]
    assert places(save(robot, plan)) == {("related.file", 1)}


@pytest.mark.parametrize("level, doubted", [("2,6-lutidine", False), ("N,N-DMA", False), ("EtOH,DMF", True)])
def test_a_comma_within_a_chemical_name_is_no_slip(plan, robot, level, doubted):
    plan["form"]["parameters"][1]["levels"] += f"\n{level}"
    assert bool(save(robot, plan)) == doubted


def test_a_level_is_renamed_only_to_one_that_is_listed(earlier, plan, robot):
    row = plan["form"]["parameters"][1]
    row |= {"levels": "MeOH\noxolane", "renamed": [{"old": "THF", "new": "oxolan"}]}
    assert "Did you mean 'oxolane'" in save(robot, plan)[0]["message"]
    row["renamed"][0]["new"] = ""
    assert save(robot, plan) == []
    assert stored(robot, "solvent")[1] == ("THF",)


def test_a_parameter_typed_over_another_takes_none_of_its_values(earlier, plan, robot, file):
    row = plan["form"]["parameters"][0]
    row |= {"name": "pressure", "unit": "bar"}
    plan["form"]["rules"] = ""
    assert ("parameters.identity", 1) in places(save(robot, plan))
    row["identity"] = "new"
    assert places(save(robot, plan)) == {("parameters.earlier", 1)}
    row["earlier"] = "55"
    assert save(robot, plan) == []
    with Campaign(file) as campaign:
        assert campaign.runs().loc[0, ["pressure", "temperature"]].tolist() == [55, 60]


def test_two_names_that_are_swapped_keep_their_values(earlier, plan, robot, file):
    first, second = plan["form"]["outcomes"]
    first["name"], second["name"] = "impurity", "yield"
    assert places(save(robot, plan)) == {("outcomes.identity", 1), ("outcomes.identity", 2)}
    first["identity"], second["identity"] = "was yield", "was impurity"
    assert save(robot, plan) == []
    assert robot.get("/api/runs").json()["rows"][0]["impurity"] == earlier[0]["yield"]
    back = robot.get("/api/plan").json()
    for row, name in zip(back["form"]["outcomes"], ("yield", "impurity"), strict=True):
        row |= {"name": name, "identity": f"was {row['key']}"}
    assert places(save(robot, back)) == {("outcomes.name", 1), ("outcomes.name", 2)}


@pytest.mark.parametrize("writes_between", [False, True])
@pytest.mark.parametrize("last", ["T", "THF"])
def test_a_level_can_be_renamed_twice(earlier, robot, writes_between, last):
    for old, new in (("THF", "oxolane"), ("oxolane", last)):
        plan = robot.get("/api/plan").json()
        row = plan["form"]["parameters"][1]
        row |= {"levels": f"MeOH\n{new}", "renamed": [*row["renamed"], {"old": old, "new": new}]}
        assert save(robot, plan) == []
        if writes_between:
            record(robot, {"temperature": 70, "solvent": new, "yield": len(new)})
    assert set(stored(robot, "solvent")) == {("MeOH",), (last,)}


def test_a_page_and_a_program_each_get_a_remedy_that_they_can_use(earlier, robot):
    body = {"rows": [{"run": 1, "yield": 1}]}
    assert "add --correct" in robot.post("/api/record", json=body).json()["message"]
    on_page = robot.post("/api/record", json=body, headers={"nextrun-page": "1"}).json()
    assert "choose “Replace the stored values”" in on_page["message"]


@pytest.mark.parametrize(
    ("kind", "levels", "doubted"),
    [
        ("numbers", "30,60\n90", True),
        ("numbers", "10,20\n30,40", True),
        ("numbers", "0,5\n1\n1,5", False),
        ("numbers", "50\n100 200", True),
        ("categories", "MeOH\nTHF DMF", True),
        ("categories", "a\tb\nc\td", True),
        ("categories", "water/ethanol", True),
        ("categories", "dry THF\nethyl acetate", False),
    ],
)
def test_a_line_that_may_be_several_values_is_doubted_until_confirmed(plan, robot, kind, levels, doubted):
    row = plan["form"]["parameters"][1]
    row |= {"kind": kind, "levels": levels}
    assert bool(save(robot, plan)) == doubted
    row["as_typed"] = levels
    assert save(robot, plan) == []


def test_units_changed_twice_with_no_run_between_convert_earlier_and_ask_about_a_rule(earlier, robot, file):
    def change(**fields):
        plan = robot.get("/api/plan").json()
        plan["form"]["parameters"][2] |= fields
        return save(robot, plan)

    plan = robot.get("/api/plan").json()
    dose = {"name": "dose", "unit": "g", "low": "1", "high": "9", "step": "0.5", "earlier": "2"}
    plan["form"]["parameters"].append(dose)
    assert save(robot, plan) == []
    assert change(unit="mg")[0]["remedies"][0]["offer"] == [1000, 0]
    assert change(unit="mg", convert=[{"old": "g", "factor": "1000"}]) == []
    assert stored(robot, "dose")[0] == (2000,)
    file.write_text('rules = ["dose < 5000"]\n' + file.read_text(encoding="utf-8"), encoding="utf-8")
    back = {"unit": "g", "convert": [{"old": "mg", "factor": "1/1000"}]}
    assert "“dose < 5000”" in change(**back)[0]["message"]
    assert change(**back, numbers_in="g") == []
    after = tomllib.loads(file.read_text(encoding="utf-8"))["parameters"]["dose"]
    assert (after["range"], after["step"], after["earlier"]) == ([1, 9], 0.5, 2)


def test_a_label_that_no_run_has_is_just_corrected(plan, robot, file):
    plan["form"]["parameters"][0] |= {"unit": "°F", "convert": [{"old": "°C", "factor": "1"}]}
    assert save(robot, plan) == []
    assert file.read_text(encoding="utf-8") == COMMENTED.replace("°C", "°F")
