"""Every refusal of a sheet on Set up can be settled on that page, in Chromium."""

from importlib.util import find_spec

from playwright.sync_api import expect

from tests.drafting.sheets import BLENDS, COUPLINGS, LIGANDS, LIMS, UNDETECTED, VIABILITY
from tests.web.actions import choose_sheet, column, fill_in, press, stored
from tests.web.test_setup_pages import saved, wait_for_campaign


def answer(page, meanings):
    for cell, meaning in meanings.items():
        page.get_by_label(f"“{cell}” under").fill(meaning)


def test_words_in_a_short_sheet_get_fields_also_under_a_new_name(page, server, robot):
    page.goto(server.link)
    choose_sheet(page, LIGANDS)
    expect(page.get_by_label("Role of Yield")).to_have_value("maximize")
    fill_in(column(page, "Parameter Temp"), Name="bath")
    answer(page, {"trace": "not measured", "n.r.": "0"})
    press(page, "Create the campaign")
    expect(page.get_by_label("“rt” under")).to_have_accessible_description("Say what it stands for.")
    answer(page, {"rt": "22"})
    press(page, "Create the campaign")
    wait_for_campaign(page)
    runs = stored(robot, "bath", "Yield", "status")
    assert (len(runs), runs[0], runs[4]) == (8, (22, None, "pending"), (22, 0, "done"))


def test_the_chosen_kind_and_role_decide_what_is_asked(page, server, file):
    page.goto(server.link)
    choose_sheet(
        page, "Temp,stirrer,haze,Yield\nrt,off,2,10\n60,300,milky,20\n80,600,5,30\n60,off,clear,25\n"
    )
    expect(page.locator(".odd input")).to_have_count(1)
    column(page, "Parameter Temp").get_by_label("Kind").select_option("Categories")
    expect(page.locator(".odd input")).to_have_count(0)
    column(page, "Parameter stirrer").get_by_label("Kind").select_option("A range")
    page.get_by_label("Role of haze").select_option("Minimize")
    answer(page, {"off": "0", "milky": ">10", "clear": "0"})
    page.keyboard.press("Tab")
    page.reload()
    press(page, "Create the campaign")
    wait_for_campaign(page)
    assert saved(file)["parameters"] == {
        "Temp": {"values": ["rt", "60", "80"]},
        "stirrer": {"range": [0, 600], "step": 1},
    }


def test_the_list_that_a_message_points_to_is_there_and_adds_to_the_answers(page, server, robot):
    page.goto(server.link)
    choose_sheet(page, COUPLINGS)
    answer(page, {"rt": "20", "overnight": "16", "trace": "<1"})
    page.get_by_text("How your sheets are read").click()
    press(page, "Add a meaning")
    fill_in(page.get_by_role("group", name="What odd cells"), Under="yield", The_cell="quant.", Stands="100")
    answer(page, {"rt": "22"})
    press(page, "Create the campaign")
    wait_for_campaign(page)
    runs = stored(robot, "temp", "time", "yield")
    assert runs[1:] == [(22, 16, 1), (50, 0.5, 62), (0, 4, 71), (22, 1, 100)]


def test_another_unit_a_renamed_level_and_an_earlier_value_are_settled_in_the_form(page, server, robot):
    page.goto(server.link)
    choose_sheet(page, "Solvent,Time (min),Yield\nTHF,30,10\nDMF,90,20\nTHF,60,30\n")
    fill_in(column(page, "Parameter Solvent"), Values="oxolane\nDMF")
    fill_in(column(page, "Parameter Time"), Unit="h", From="0.5", To="2", Step="")
    press(page, "Create the campaign")
    expect(page.get_by_label("Multiply by")).to_have_value("1/60")
    press(page, "Add a parameter")
    fill_in(page.get_by_role("group", name="Parameter").last, Name="stirring", From="100", To="800")
    press(page, "Create the campaign")
    page.get_by_label("Is now").fill("oxolane")
    expect(column(page, "Parameter stirring").locator(".question")).to_contain_text("no column")
    fill_in(column(page, "Parameter stirring"), Its_value="300")
    press(page, "Create the campaign")
    wait_for_campaign(page)
    assert stored(robot, "Solvent", "Time", "stirring")[:2] == [("oxolane", 0.5, 300), ("DMF", 1.5, 300)]


def test_not_detected_is_a_question(page, server, robot):
    page.goto(server.link)
    choose_sheet(page, UNDETECTED)
    press(page, "Create the campaign")
    expect(page.get_by_label("“n.d.” under")).to_be_focused()
    answer(page, {"n.d.": "<0.05"})
    press(page, "Create the campaign")
    wait_for_campaign(page)
    assert stored(robot, "Impurity", "Impurity_bound")[0] == (0.05, "<")


def test_replicates_change_their_role_together(page, server, file):
    page.goto(server.link)
    choose_sheet(page, VIABILITY)
    page.get_by_label("Role of Via2").select_option("Minimize")
    expect(page.get_by_label("Role of Via4")).to_have_value("minimize")
    press(page, "Create the campaign")
    wait_for_campaign(page)
    assert saved(file)["outcomes"] == {"Via": {"goal": "min", "replicates": ["Via1", "Via2", "Via3", "Via4"]}}


def test_an_export_by_sample_gives_the_outcomes_and_how_to_read_it(page, server, file):
    page.goto(server.link)
    choose_sheet(page, LIMS)
    expect(page.get_by_text("a row for each sample ('Sample ID')")).to_be_visible()
    fill_in(page.get_by_role("group", name="Parameter").first, Name="force", From="5", To="25")
    press(page, "Create the campaign")
    wait_for_campaign(page)
    assert saved(file)["sheet"]["long"] == {"name": "Analyte", "value": "Result", "unit": "Units"}
    assert (list(saved(file)["parameters"]), saved(file)["sheet"]["id"]) == (["force"], "Sample ID")


def test_a_drafted_tolerance_and_smiles_pass_through_the_form(page, server, file, need):
    need(find_spec("rdkit"), "RDKit (the extra 'molecules')")
    added = ["additive,SMILES", *["none,", "alanine,C[C@H](N)C(=O)O"] * 4]
    page.goto(server.link)
    choose_sheet(page, "".join(f"{a},{b}\n" for a, b in zip(added, BLENDS.splitlines(), strict=True)))
    fill_in(column(page, "Parameter Medium A"), Name="base")
    press(page, "Create the campaign")
    wait_for_campaign(page)
    assert saved(file)["rules"] == ["base + `Medium B` + `Medium C` + `Medium D` == 100 ± 0.1"]
    assert saved(file)["parameters"]["additive"]["smiles"] == {"alanine": "C[C@H](N)C(=O)O"}
