"""The command line. It turns commands into `Campaign` calls and prints what comes back.

Modules here import the rest of nextrun inside their functions, so that `--help` loads no NumPy.
"""

import atexit
import errno
import gc
import io
import os
import sys
from collections.abc import Sequence
from typing import Annotated, Any

import typer
from typer.core import TyperArgument, TyperCommand

from nextrun.cli import demo, experiments, handover, init, inspect, serve
from nextrun.cli.console import library_warnings, say
from nextrun.errors import NextrunError

USER_MISTAKE = 2


class _Command(TyperCommand):
    """Shows each argument as its metavar has it. Typer would add braces and Python's types."""

    def collect_usage_pieces(self, ctx: Any) -> list[str]:
        first, *rest = (each.metavar or "" for each in self.params if isinstance(each, TyperArgument))
        return [first, "[OPTIONS]", *rest]

    def invoke(self, ctx: Any) -> Any:
        if ctx.obj:  # the process is ours, and searching its libraries for garbage only takes time
            gc.set_threshold(50_000)
            atexit.register(gc.freeze)
        return super().invoke(ctx)


app = typer.Typer(
    add_completion=False,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    pretty_exceptions_enable=False,
    rich_markup_mode=None,  # Rich's help pages take longer to load than all the rest
)

for command in (
    demo.demo,
    init.init,
    experiments.suggest,
    experiments.pending,
    experiments.record,
    inspect.runs,
    inspect.best,
    inspect.status,
    inspect.effects,
    handover.window,
    handover.confirm,
    handover.confirmations,
    handover.handover,
    inspect.history,
    inspect.predict,
    inspect.report,
    serve.serve,
    serve.run,
    serve.copy,
):
    app.command(cls=_Command)(command)


@app.callback(invoke_without_command=True)
def _overview(
    context: typer.Context,
    version: Annotated[bool, typer.Option("--version", help="Print the version and stop.")] = False,
) -> None:
    """nextrun tells you which experiments to run next.

    Describe a process once (init), then repeat: suggest, do the runs, record. See the answer with
    best, status or report. To watch a whole campaign first, try: nextrun demo
    """
    if version:
        from importlib import metadata

        print(f"nextrun {metadata.version('nextrun')}")
        raise typer.Exit
    if context.invoked_subcommand is None:
        print(context.get_help())


def main(arguments: Sequence[str] | None = None) -> None:
    own_process = arguments is None
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # as stderr does, for a console without σ or °
    try:
        with library_warnings():
            # On Windows the patterns of --sheet would otherwise be expanded to file names.
            app(arguments, prog_name="nextrun", windows_expand_args=False, obj=own_process)
    except (NextrunError, OSError) as error:  # the second: a folder that may not be read, a full disk
        if _is_closed_pipe(error):
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or leaving would try it again
            sys.exit(1)
        say(f"Error: {error}")
        sys.exit(USER_MISTAKE)


def _is_closed_pipe(error: Exception) -> bool:
    """As Windows reports one. Elsewhere it is a BrokenPipeError, on which Typer ends quietly."""
    return (
        os.name == "nt"
        and isinstance(error, OSError)
        and (error.errno, error.filename) == (errno.EINVAL, None)
    )
