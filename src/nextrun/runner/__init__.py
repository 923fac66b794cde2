"""The closed loop: suggest, run, record and repeat, on one machine or a cluster.

Every worker process imports this package, so importing it must not load NumPy or pandas.
"""

from nextrun.runner.command import Command
from nextrun.runner.executors import dask_client
from nextrun.runner.progress import Progress
from nextrun.runner.start import run_loop

__all__ = ["Command", "Progress", "dask_client", "run_loop"]
