"""Runs the pages' examples, and rewrites their output and the generated reference.

    python -m docs.refresh [PAGE...]

Each page runs from top to bottom in a folder of its own. A block with `title="NAME"` is written to that
file, a `python` block is executed, and the lines of an `sh` block that start with `nextrun` must succeed.
A `text output` block gets what the block before it printed. `<!-- not run -->` on the line before a block
exempts it. The text between `<!-- generated: NAME -->` and `<!-- end -->` comes from the code.
"""

import inspect
import io
import os
import re
import shlex
import sys
import tempfile
from collections import Counter
from contextlib import chdir, redirect_stderr, redirect_stdout
from pathlib import Path

from typer.main import get_command

from nextrun import Campaign
from nextrun.cli import app, main
from nextrun.report.figures import Figures

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
BLOCK = re.compile(
    r"^(<!-- not run -->\n)?```(\w*)( output)?(?: title=\"([^\"]+)\")?\n(.*?)^```$", re.M | re.S
)
GENERATED = re.compile(r"^<!-- generated: (\w+) -->\n.*?^<!-- end -->$", re.M | re.S)
# For the terminal and the web app, not for users' programs.
UNLISTED = {
    "hand_out",
    "handed_out",
    "handover_html",
    "surrogates",
    "check",
    "holds_unrecorded",
    "json",
    "catalogue",
}


def with_output(text):
    """Runs a page's examples in the working folder, and gives the page with what they printed."""
    names, printed = {"__name__": "__main__"}, [""]

    def run(block):
        exempt, language, is_output, title, code = block.groups()
        if is_output and not exempt:
            return f"```text output\n{printed[-1]}\n```"
        if title:
            Path(title).write_text(code, encoding="utf-8")
        elif not exempt:
            stream = io.TextIOWrapper(io.BytesIO(), encoding="utf-8", write_through=True)
            with redirect_stdout(stream), redirect_stderr(stream):
                _execute(language, code, names, stream)
            printed.append("\n".join(line.rstrip() for line in _text(stream).splitlines()).strip("\n"))
        return block[0]

    return BLOCK.sub(run, text)


def _execute(language, code, names, stream):
    if language == "python":
        exec(code, names)
    for line in code.replace("\\\n", " ").splitlines() if language == "sh" else ():
        if line.startswith("nextrun"):
            try:
                main(shlex.split(line, comments=True)[1:])
            except SystemExit as ending:
                assert not ending.code, f"{line}\n{_text(stream)}"


def _text(stream):
    return stream.buffer.getvalue().decode()


def with_reference(text):
    sources = {
        "commands": _commands,
        "campaign": lambda: _methods(Campaign),
        "figures": lambda: _methods(Figures),
    }
    return GENERATED.sub(lambda m: f"<!-- generated: {m[1]} -->\n{sources[m[1]]()}\n<!-- end -->", text)


def _commands():
    commands = get_command(app).commands
    options = {name: _options(command) for name, command in commands.items()}
    counts = Counter(line for each in options.values() for line in each.values())
    shared = [line for line, count in counts.items() if count > 2]
    sections = ["## Shared options", "\n".join(shared)]
    for name, command in commands.items():
        prose = " ".join(command.help.partition("\b")[0].split()).removesuffix(" NAME is one of:")
        if also := [f"`{flag}`" for flag, line in options[name].items() if line in shared]:
            prose += f" Takes {', '.join(also)}."
        own = "\n".join(line for line in options[name].values() if line not in shared)
        sections += [f"## {name}", prose, own]
    return "\n\n".join(filter(None, sections))


def _options(command):
    """A line for each, by its longest flag."""
    lines = {}
    for option in (each for each in command.params if each.opts[0].startswith("-")):
        flags = sorted(option.opts, key=len, reverse=True)
        usage = f"{', '.join(flags)} {option.metavar or ''}".strip()
        lines[flags[0]] = f"- `{usage}`: {option.help}"
    return lines


def _methods(kind):
    lines = []
    for name, method in vars(kind).items():
        if inspect.isfunction(method) and not name.startswith("_") and name not in UNLISTED:
            _, *arguments = inspect.signature(method).parameters.values()
            shown = ", ".join(str(a.replace(annotation=a.empty)) for a in arguments)
            lines.append(f"- `{name}({shown})`: {' '.join(inspect.getdoc(method).split())}")
    return "\n".join(lines)


if __name__ == "__main__":
    os.environ |= {"COLUMNS": "100", "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    for page in [Path(name).resolve() for name in sys.argv[1:]] or PAGES:
        with tempfile.TemporaryDirectory() as folder, chdir(folder):
            sys.path.insert(0, folder)
            page.write_text(with_reference(with_output(page.read_text(encoding="utf-8"))), encoding="utf-8")
