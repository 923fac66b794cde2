import tomllib

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from nextrun import NextrunError
from nextrun.loader import key_lines, parse_spec, parse_toml
from nextrun.loader.rewriting import rewritten

TEXT = """\
# The reactor.
rules = [
  "a <= 5",  # the seal
  "b <= 6",  # the pump
]

# What we set.
[parameters]
a   = { range = [1e0, 9], unit = '#' }  # from the vendor
"b".range = [1, 9]  # dotted

[parameters.c]  # a table
values = ["x", "y"]

# What we measure.
[outcomes]
y = { goal = "max" }
"""


def changed(change, names=None, text=TEXT):
    document = tomllib.loads(text)
    change(document)
    return rewritten(text, document, names)


def test_a_changed_value_leaves_every_other_letter():
    assert changed(lambda d: d["parameters"]["a"].update(unit="m")) == TEXT.replace("'#'", '"m"')
    assert changed(lambda d: d["rules"].__setitem__(0, "a <= 4")) == TEXT.replace("a <= 5", "a <= 4")
    assert changed(lambda d: d["rules"].pop(0)) == TEXT.replace('  "a <= 5",  # the seal\n', "")


def test_a_new_key_goes_beside_its_kin_and_above_the_next_comment():
    text = changed(lambda d: d["parameters"]["c"].update(guess="x"))
    assert text == TEXT.replace('"y"]\n', '"y"]\nguess = "x"\n')
    text = changed(lambda d: d.update(aim="window"), text=TEXT[TEXT.index("# What we set") :])
    assert text.startswith('aim = "window"\n\n# What we set.\n[parameters]')


def test_renamed_keys_keep_their_places_even_when_swapped():
    def rotate(document):
        a, b, c = document["parameters"].values()
        document["parameters"] = {"b": a, "c d": b, "a": c}

    names = {("parameters", old): new for old, new in [("a", "b"), ("b", "c d"), ("c", "a")]}
    expected = TEXT.replace("a   =", "b   =").replace('"b".', '"c d".').replace(".c]", ".a]")
    assert changed(rotate, names) == expected


def test_windows_line_ends_stay():
    text = changed(lambda d: d["outcomes"].update(z={}), text=TEXT.replace("\n", "\r\n"))
    assert text == (TEXT + "z = {}\n").replace("\n", "\r\n")


VALUES = (
    st.integers(0, 3) | st.text('a"\\#\n]é', max_size=3) | st.lists(st.sampled_from(["a <= 5", "x", 2.5]))
)
ENTRIES = st.dictionaries(st.sampled_from(["range", "values", "goal", "new key"]), VALUES)
SECTIONS = st.dictionaries(st.sampled_from(["a", "b", "c", "y", "d.e"]), ENTRIES)


@settings(max_examples=60, deadline=None, derandomize=True)
@given(st.fixed_dictionaries({}, optional={"rules": VALUES, "parameters": SECTIONS, "outcomes": SECTIONS}))
def test_any_document_can_be_reached_and_the_lines_of_comment_stay(document):
    text = rewritten(TEXT, document)
    assert tomllib.loads(text) == document
    assert all(line in text for line in TEXT.splitlines() if line.startswith("#"))


def test_each_key_has_its_line():
    lines = key_lines(TEXT)
    keys = ["rules.1", "rules.2", "parameters.a", "parameters.b.range", "parameters.c.values", "outcomes"]
    assert [lines[key] for key in keys] == [3, 4, 9, 10, 13, 16]


@pytest.mark.parametrize("line", ['unit = "C', "unit = 'C", 'values = ["A, "B"]', 'a = { b = "c, d = "%" }'])
def test_an_open_quote_is_named_at_its_line(line):
    with pytest.raises(NextrunError, match=r"line 2: .*quote that is never closed"):
        parse_toml(f"x = 1\n{line}\ny = 2\n", "f")


def test_a_mistake_in_one_parameter_hides_none_elsewhere_and_causes_none(tmp_path):
    text = """
        rules = ["a <= 5", "b >= 20", "b + nothing < 3"]
        parameters = { a = { range = [9, 1] }, b = { range = [1, 9], guess = 30 } }
        outcomes = { y = { goal = "most" }, z = { formula = "2 * y" } }
    """
    with pytest.raises(NextrunError) as refusal:
        parse_spec(text, tmp_path, try_rules=True)
    keys = {"parameters.a.range", "parameters.b.guess", "outcomes.y.goal", "rules.2", "rules.3"}
    assert {fault.field for fault in refusal.value.faults} == keys
