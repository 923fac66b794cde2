"""One call of the user's function, wherever it takes place, and what came of it."""

import traceback
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from enum import Enum, auto
from functools import cached_property
from typing import Any

import cloudpickle

from nextrun.errors import NextrunError, RunFailed

MOST_ATTEMPTS = 3  # at a run whose worker keeps dying

Settings = dict[str, Any]
Function = Callable[[Settings], Mapping[str, Any]]


class AttemptResult(Enum):
    RETURNED = auto()
    FAILED = auto()  # these settings give no result, which the model should learn
    EXITED = auto()  # with an error code, which a failed experiment and a broken script both give
    TIMED_OUT = auto()
    FAULT = auto()  # the user's code is wrong, which says nothing about the settings
    CRASHED = auto()  # a process that ran only this run died
    LOST = auto()  # a worker went away, and this run may have had no part in it
    INTERRUPTED = auto()


@dataclass(frozen=True)
class Reply:
    """Plain data, because not every exception survives the trip back from a worker."""

    verdict: AttemptResult
    text: str = ""
    outcomes: dict[str, Any] = field(default_factory=dict)


class CommandExited(RunFailed):
    """The command ended with an error code, and gave no word on whose fault that is."""


class Killed(Exception):
    """The run's process was ended from outside."""


class Terminated(BaseException):
    """Unwinds the user's function in a worker that must end, so that its `finally` blocks run."""


class CommandFault(Exception):
    """A fault that its message explains in full, so that a traceback would only distract."""


def attempt(function: Function, settings: Settings) -> Reply:
    try:
        returned: Any = function(dict(settings))
    except CommandExited as failure:
        return Reply(AttemptResult.EXITED, str(failure))
    except RunFailed as failure:
        return Reply(AttemptResult.FAILED, str(failure) or "The function raised RunFailed.")
    except Killed as death:
        return Reply(AttemptResult.CRASHED, str(death))
    except CommandFault as fault:
        return Reply(AttemptResult.FAULT, str(fault))
    except KeyboardInterrupt:
        return Reply(AttemptResult.INTERRUPTED)
    except Terminated:
        raise
    except BaseException as fault:  # any that got out would end the worker, and pass for a crash
        return Reply(AttemptResult.FAULT, _explain(fault))
    if not hasattr(returned, "keys"):
        text = f"The function returned {returned!r:.200}. It must return a dict of outcomes by name."
        return Reply(AttemptResult.FAULT, text)
    return Reply(AttemptResult.RETURNED, outcomes=dict(returned))


def _explain(fault: BaseException) -> str:
    frames = fault.__traceback__
    while frames is not None and frames.tb_frame.f_globals is globals():
        frames = frames.tb_next
    return (
        "".join(traceback.format_exception(type(fault), fault, frames))
        + "If this only means that the settings give no result, raise nextrun.RunFailed instead."
    )


def pack(function: Function) -> bytes:
    """Functions from a notebook or a script go by value, so that no worker has to import them."""
    try:
        packed: bytes = cloudpickle.dumps(function)
    except Exception as error:
        raise NextrunError(
            f"The function cannot be sent to a worker process: {error}. Open files, ports and connections "
            "inside the function, or keep it in this process with executor=ThreadPoolExecutor(1)."
        ) from error
    return packed


class Packed:
    """Unpacks on the first call, so that a module missing on the worker is a fault and not a dead worker."""

    def __init__(self, packed: bytes) -> None:
        self._packed = packed

    @cached_property
    def _function(self) -> Function:
        function: Function = cloudpickle.loads(self._packed)
        return function

    def load(self) -> None:
        with suppress(Exception):  # the first call raises it again, where it is reported
            _ = self._function

    def __call__(self, settings: Settings) -> Mapping[str, Any]:
        return self._function(settings)


class Portable:
    """The function itself in a thread, and a packed copy in whatever process an executor sends it to."""

    def __init__(self, function: Function) -> None:
        self._function = function

    def __call__(self, settings: Settings) -> Mapping[str, Any]:
        return self._function(settings)

    def __reduce__(self) -> tuple[type[Packed], tuple[bytes]]:
        return Packed, (pack(self._function),)
