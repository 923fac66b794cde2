"""Fixtures that every folder of tests shares."""

import os
import shutil
import signal
import uuid
from contextlib import suppress
from importlib.util import find_spec

import pytest

from nextrun.cli import main


def _need(available, what):
    """Skip without an optional part and say so. In CI nothing may be skipped."""
    if available:
        return
    if os.environ.get("CI"):
        pytest.fail(f"CI must provide {what}")
    pytest.skip(f"needs {what}")


@pytest.fixture(scope="session")
def need():
    return _need


@pytest.fixture(autouse=True)
def _keep_off_the_developers_storage(monkeypatch):
    monkeypatch.delenv("NEXTRUN_STORAGE", raising=False)


@pytest.fixture(autouse=True, scope="session")
def _hear_ctrl_c():
    """A shell starts a background job with SIGINT ignored, and every process under it would inherit that."""
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, before)


@pytest.fixture(scope="session")
def chromium():
    """The path of the system's Chromium or Chrome."""
    path = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)
    _need(path, "Chromium on PATH")
    return path


@pytest.fixture(scope="session")
def distributed():
    """The module `distributed`."""
    _need(find_spec("distributed"), "Dask (the extra 'dask')")
    import distributed

    return distributed


@pytest.fixture
def postgres_url():
    """The URL of a new, empty database on the server that NEXTRUN_TEST_POSTGRES names."""
    server = os.environ.get("NEXTRUN_TEST_POSTGRES")
    _need(server and find_spec("psycopg"), "PostgreSQL (the extra 'postgres', and NEXTRUN_TEST_POSTGRES)")
    import psycopg
    from sqlalchemy import make_url

    name = f"nextrun_test_{uuid.uuid4().hex}"
    with psycopg.connect(server, autocommit=True) as connection:
        connection.execute(f"CREATE DATABASE {name}")
    yield make_url(server).set(database=name).render_as_string(hide_password=False)
    with psycopg.connect(server, autocommit=True) as connection:
        connection.execute(f"DROP DATABASE {name} WITH (FORCE)")


@pytest.fixture
def cli(tmp_path, monkeypatch, capsys):
    """Runs the command line in this process, in a temporary folder, and checks its exit status."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments, status=0):
        capsys.readouterr()
        with pytest.raises(SystemExit) as ending:
            main([str(argument) for argument in arguments])
        printed = capsys.readouterr()
        assert ending.value.code == status, f"nextrun {arguments}:\n{printed.err}"
        return printed

    return run


@pytest.fixture
def link():
    """Makes a symbolic link, or skips where none can be made."""

    def make(path, target):
        with suppress(OSError):  # Windows asks for a right that few users have
            path.symlink_to(target, target_is_directory=target.is_dir())
        _need(path.is_symlink(), "symbolic links, which Wine does not make")

    return make
