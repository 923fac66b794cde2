"""The `demo` command: a whole campaign on a simulated process."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from nextrun.cli.console import advise, say
from nextrun.cli.options import FormatOption, OutOption, pairs
from nextrun.cli.progress_bar import Working

_IN_THE_TABLE = ("Best run", "Its settings", "Window")


def demo(
    name: Annotated[str, Argument(metavar="[NAME]", hidden=True)] = "coupling",
    runs: Annotated[int | None, Option("--runs", metavar="N", min=1, help="How many runs to make.")] = None,
    n: Annotated[int | None, Option("-n", "--batch", metavar="N", min=1, help="Runs in a batch.")] = None,
    method: Annotated[
        list[str] | None,
        Option("--method", metavar="KEY=VALUE", help="A key of [method], such as acquisition=parego."),
    ] = None,
    seed: Annotated[int, Option("--seed", metavar="N", min=0, help="Seeds the planner and the noise.")] = 0,
    report: Annotated[
        Path | None, Option("--report", metavar="FILE", help="Where to write it. Default: demo-NAME.html.")
    ] = None,
    format: FormatOption = None,
    out: OutOption = None,
) -> None:
    """Run a whole campaign on a simulated process.

    It prints the best runs and writes a report. NAME is one of:

    \b
    coupling          the most yield within a limit on an impurity (the default)
    yield-energy      two goals that pull apart
    limited-reactor   limits that the result must meet
    safe-reactor      limits that no run should break
    ten-parameters    many settings at once
    forbidden-middle  a rule that forbids part of a range
    failing-middle    the same part, found only by runs failing there
    flow-reactor      aromatic substitution, with published kinetics
    scale-up          cheap bench runs that guide costly pilot runs
    spray-dryer       from a screen of eight parameters to the best setting
    dissolution       a tablet whose release curve is to match a wanted one
    granulation       from the first batch to a confirmed operating window
    """
    from nextrun import demos
    from nextrun.cli.output import Output, announce_report, check_report
    from nextrun.wording import counted, listed

    chosen = demos.find_demo(name).using(**pairs(method))
    chosen = replace(chosen, runs=runs or chosen.runs, batch=n or chosen.batch)
    page = report or Path(f"demo-{chosen.name}.html")
    with demos.begin(chosen, seed) as campaign:
        check_report(campaign, page)
        output = Output(campaign, format, out)
        length = counted(chosen.runs, "simulated run")
        if campaign.spec.fidelity:
            length = f"simulated runs for the cost of {counted(chosen.runs, 'final one')}"
        say(f"{chosen.title}: {length}, {chosen.batch:,} at a time.")
        with Working("Running") as progress:
            demos.play(chosen, campaign, progress)
        if chosen.screen:
            effects = campaign.effects()
            matter = listed(effects["term"][effects["matters"] == "yes"], 12) or "none yet"
            say(f'The first {sum(chosen.screen)} runs have aim = "learn". The terms that matter: {matter}.')
        aimed = campaign.spec.aim == "window"
        output.show(campaign.window() if aimed else campaign.best(), rounded=not aimed)
        with Working("Writing the report"), demos.comparisons(chosen, seed) as others:
            summary = campaign.status(beside=others)
            campaign.report(page, title=chosen.title, beside=others)
    rows = (f"  {label}: {value}" for label, value in summary.rows() if label not in _IN_THE_TABLE)
    say(summary.headline, *rows, *(summary.advice[:1] if aimed else ()))
    advise("To start a campaign of your own", "init", "reactor.toml")
    announce_report(page)
