"""The commands that keep a campaign going elsewhere: in a browser, in a closed loop, in another store."""

import re
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, BadParameter, Option

from nextrun.cli.console import advise, say
from nextrun.cli.options import (
    CampaignFile,
    FixOption,
    FormatOption,
    OutOption,
    fixed_settings,
    open_campaign,
    repeat_fix,
)
from nextrun.cli.progress_bar import Working

if TYPE_CHECKING:
    from nextrun.runner import Progress

_SECONDS = {"": 1, "s": 1, "m": 60, "min": 60, "h": 3600, "d": 86_400}


def _duration(text: str) -> float:
    parts = re.fullmatch(r"(\d*\.?\d+) ?([a-z]*)", text.strip().lower())
    if not parts or parts[2] not in _SECONDS or not float(parts[1]):
        raise BadParameter(f"'{text}' is not a length of time. Write it as 90s, 30m, 8h or 2d.")
    return float(parts[1]) * _SECONDS[parts[2]]


def serve(
    file: Annotated[Path, Argument(metavar="CAMPAIGN.toml | FOLDER", hidden=True)],
    port: Annotated[
        int | None, Option("--port", metavar="N", min=0, max=65_535, help="Default: a port that is free.")
    ] = None,
    no_browser: Annotated[bool, Option("--no-browser", help="Print the link, but do not open it.")] = False,
) -> None:
    """Work on the campaign in a browser, on this computer only.

    The file need not exist yet: the page can set it up. A folder gives a list of its campaigns.
    Ctrl-C stops the server.
    """
    from nextrun import web

    web.serve(file, port, open_browser=not no_browser, announce=say)


def run(
    file: CampaignFile,
    command: Annotated[list[str], Argument(metavar="-- COMMAND...", hidden=True)],
    runs: Annotated[
        int | None, Option("--runs", metavar="N", help="The total of finished runs to reach.")
    ] = None,
    budget: Annotated[
        float | None, Option("--budget", metavar="COST", help="The most that all runs may cost, by run_cost.")
    ] = None,
    workers: Annotated[
        int | None,
        Option("--workers", metavar="N", help="Runs at a time. Default: 1, or the cluster's size."),
    ] = None,
    scheduler: Annotated[
        str | None, Option("--scheduler", metavar="ADDRESS", help="Run on a Dask cluster: tcp://host:8786.")
    ] = None,
    timeout: Annotated[
        float | None,
        Option("--timeout", metavar="TIME", parser=_duration, help="Fail a run that takes longer: 90s, 30m."),
    ] = None,
    time_limit: Annotated[
        float | None,
        Option("--time-limit", metavar="TIME", parser=_duration, help="Start no run after this: 8h, 2d."),
    ] = None,
    stop_on_advice: Annotated[
        bool, Option("--stop-on-advice", help="Stop early when little is left to gain.")
    ] = False,
    fix: FixOption = None,
    format: FormatOption = None,
    out: OutOption = None,
) -> None:
    """Let a simulator or a rig do the runs, then show the best.

    COMMAND reads one JSON object of settings on standard input, and prints one of outcomes as its
    last line. Ctrl-C keeps every finished result, and the same command again resumes.

    \b
    nextrun run reactor.toml --runs 60 --workers 4 -- python simulate.py
    """
    from nextrun.cli.output import Output
    from nextrun.runner import Command, dask_client

    with open_campaign(file) as campaign, dask_client(scheduler) if scheduler else nullcontext() as cluster:
        output, fixed = Output(campaign, format, out), fixed_settings(fix, campaign)
        with _watching("Runs" if budget is None else "Percent of the budget") as progress:
            campaign.run(
                Command(command),
                runs=runs,
                budget=budget,
                workers=workers,
                executor=cluster,
                timeout=timeout,
                time_limit=time_limit,
                stop_on_advice=stop_on_advice,
                fixed=fixed,
                progress=progress,
            )
        output.show(campaign.best(fixed=fixed), rounded=True)
    advise("To see this in figures", "report", file, *repeat_fix(fix))


@contextmanager
def _watching(title: str) -> Iterator[Callable[["Progress"], None] | None]:
    """A live bar on a terminal. Anywhere else the loop's own lines read better."""

    def show(now: "Progress") -> None:
        best = f" Best so far: {now.best}." if now.best else ""
        done, total = (
            (now.finished, now.total) if now.budget is None else (round(100 * now.spent / now.budget), 100)
        )
        bar(done, total, f"{now.running} running, {now.failed} failed.{best}")
        if now.ending:
            say(str(now))

    try:
        if sys.stderr.isatty():
            with Working(title) as bar:
                yield show
        else:
            yield None
    except KeyboardInterrupt:
        say("Stopped. Every finished result is kept. Give the same command again to resume.")
        raise


def copy(
    file: CampaignFile,
    destination: Annotated[str, Argument(metavar="DESTINATION", hidden=True)],
) -> None:
    """Copy the runs and their history to another store.

    DESTINATION is a new SQLite file or a postgresql:// URL. The campaign goes on using its present
    store until you point it at the copy.
    """
    from nextrun.storage import hide_passwords
    from nextrun.wording import counted

    with open_campaign(file) as campaign, Working("Copying"):
        copied = campaign.copy_to(destination)
    say(
        f"Copied {counted(copied, 'run')} to {hide_passwords(destination)}.",
        f"To work on the copy, give its address as `storage` in {file}, or as NEXTRUN_STORAGE.",
    )
