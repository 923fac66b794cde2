import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

from nextrun import Campaign

CAMPAIGN = """
seed = 1

[parameters]
x = { range = [0, 1] }
y = { range = [0, 1] }

[outcomes]
loss = { goal = "min", unit = "kg" }
"""


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "loop.toml").write_text(CAMPAIGN)
    return tmp_path


@pytest.fixture
def campaign(folder):
    with Campaign(folder / "loop.toml") as opened:
        yield opened


@pytest.fixture
def until():
    def wait(condition, seconds=90):
        deadline = time.monotonic() + seconds
        while not (value := condition()):
            assert time.monotonic() < deadline, "the condition never came true"
            time.sleep(0.02)
        return value

    return wait


@pytest.fixture
def is_running():
    def check(pid):
        try:
            return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return False

    return check


@pytest.fixture
def thread():
    with ThreadPoolExecutor(1) as threads:
        yield threads


@pytest.fixture
def script(folder):
    """Start Python text as a process in the campaign's folder."""
    started = []

    def start(text, *args):
        path = folder / f"script{len(started)}.py"
        path.write_text(text)
        started.append(subprocess.Popen([sys.executable, path, *map(str, args)], start_new_session=True))
        return started[-1]

    yield start
    for process in started:
        process.kill()
        process.wait()
