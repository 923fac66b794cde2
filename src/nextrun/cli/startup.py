"""A short command spends most of its time loading libraries. This keeps that to what it will use.

It changes the whole process, so it is only for one that the command line has to itself.
"""

import atexit
import gc
import os
import sys
from collections.abc import Sequence
from contextlib import suppress
from importlib import import_module
from importlib.util import find_spec, module_from_spec

LONG_COMMANDS = {"demo", "run", "serve"}
# Imported by nextrun or by SciPy, and used by few commands.
SELDOM_USED = ("pandas", "moocore", "numpy.f2py", "numpy.testing")
# Large packages, each with the modules that planning needs. For any other name, all of it is loaded.
USUAL_PARTS = {
    "scipy.linalg": ("blas", "lapack", "_misc", "_cythonized_array_utils", "_decomp_cholesky"),
    "scipy.optimize": ("_lbfgsb_py",),
    "scipy.sparse": ("_base",),
    "scipy.sparse.linalg": ("_interface",),
    "scipy.spatial": ("distance",),
    "scipy.special": ("_ufuncs",),
}


def prepare_process(command: str) -> None:
    """Call it once the arguments have been read, since help and mistakes in them need no library."""
    atexit.register(gc.freeze)  # or leaving would search every library for garbage
    if command in LONG_COMMANDS:
        gc.set_threshold(50_000)
        return
    gc.disable()
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "1")  # finding them opens every installed package
    for name in (*SELDOM_USED, *USUAL_PARTS):
        postpone(name, USUAL_PARTS.get(name, ()))


def postpone(name: str, parts: Sequence[str] = ()) -> None:
    """Make `import name` free until a name is taken from it. Then load it, or only the part that has that.

    importlib's LazyLoader would load it at the second `import`, which looks at its `__spec__`.
    """
    if name in sys.modules or (spec := find_spec(name)) is None:
        return
    stand_in = sys.modules[name] = module_from_spec(spec)

    def find(attribute: str) -> object:
        if parts and attribute.startswith("_"):
            raise AttributeError(attribute)  # tells `from . import _helper` to look for that module
        for part in parts:
            with suppress(Exception):  # another version may be laid out otherwise, and is loaded whole
                module = import_module(f"{name}.{part}")
                return module if attribute == part else getattr(module, attribute)
        if sys.modules.get(name) is stand_in:
            del sys.modules[name]
        return getattr(import_module(name), attribute)

    def remember(attribute: str) -> object:
        return vars(stand_in).setdefault(attribute, find(attribute))

    vars(stand_in)["__getattr__"] = remember
    if not parts:
        vars(stand_in).pop("__path__", None)  # so that importing a module of it loads it first
    parent, _, child = name.rpartition(".")
    if parent:
        setattr(sys.modules[parent], child, stand_in)
