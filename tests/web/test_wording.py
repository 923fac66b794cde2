import ast
import pickle
import re
from pathlib import Path

import nextrun
from nextrun.errors import Wording, joined, on_page

NO_PAGE_SHOWS = ("cli", "runner", "web/server.py", "drafting/drafts.py")


def test_both_wordings_outlast_joining_and_pickling():
    text = pickle.loads(pickle.dumps(joined(" ", ["Do", "it " + Wording("with --now", "now") + "."])))
    assert (text, on_page(text)) == ("Do it with --now.", "Do it now.")


def test_every_text_that_names_an_option_has_words_for_a_page():
    source, bare, seen = Path(nextrun.__file__).parent, [], 0
    for file in source.rglob("*.py"):
        if file.relative_to(source).as_posix().startswith(NO_PAGE_SHOWS):
            continue
        nodes = list(ast.walk(ast.parse(file.read_text(encoding="utf-8"))))
        covered = {node.value for node in nodes if isinstance(node, ast.Expr)}  # docstrings
        for call in (n for n in nodes if isinstance(n, ast.Call) and ast.unparse(n.func) == "Wording"):
            covered |= set(ast.walk(call.args[0]))
        for node in nodes:
            if isinstance(node, ast.Constant) and re.search(r"(^| )--[a-z]", str(node.value)):
                seen += 1
                bare += [] if node in covered else [node.value]
    assert seen > 5
    assert bare == []
