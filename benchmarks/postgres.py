"""A throwaway PostgreSQL server on loopback, for checks that stop and start it."""

import os
import shutil
import socket
import subprocess
import tempfile
from importlib.util import find_spec
from pathlib import Path


def _pg_ctl() -> str | None:
    debian = sorted(Path("/usr/lib/postgresql").glob("*/bin/pg_ctl"))
    return shutil.which("pg_ctl") or (str(debian[-1]) if debian else None)


class PostgresServer:
    @staticmethod
    def available() -> bool:
        return os.name == "posix" and bool(_pg_ctl() and find_spec("psycopg"))

    def __enter__(self) -> "PostgresServer":
        self._user = "nobody" if os.geteuid() == 0 else None  # the server refuses to run as root
        self._folder = Path(tempfile.mkdtemp(prefix="nextrun-postgres-"))
        if self._user:
            shutil.chown(self._folder, self._user)
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self._port = probe.getsockname()[1]
        self.url = f"postgresql://postgres@127.0.0.1:{self._port}/postgres"
        self._control("initdb", "-o", "--auth=trust --username=postgres --encoding=UTF8 --locale=C --no-sync")
        self.start()
        return self

    def __exit__(self, *exception: object) -> None:
        if (self._folder / "data" / "postmaster.pid").exists():
            self.stop()
        shutil.rmtree(self._folder)

    def start(self) -> None:
        options = f"-p {self._port} -c listen_addresses=127.0.0.1 -c unix_socket_directories="
        self._control("start", "--wait", "--log", str(self._folder / "log"), "-o", options)

    def stop(self) -> None:
        """As in a crash: the next start has to recover."""
        self._control("stop", "--wait", "--mode=immediate")

    def _control(self, *arguments: str) -> None:
        command = [str(_pg_ctl()), "--pgdata", str(self._folder / "data"), *arguments]
        subprocess.run(command, user=self._user, cwd=self._folder, check=True, stdout=subprocess.DEVNULL)
