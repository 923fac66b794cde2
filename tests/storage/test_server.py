"""What is particular to PostgreSQL: passwords, schemas and lost connections."""

import socket
import threading
import traceback

import pytest
from sqlalchemy import make_url

from benchmarks.postgres import PostgresServer
from nextrun import Campaign, NextrunError
from nextrun.storage import StorageUnavailable, hide_passwords

SECRET = "hunter2"


@pytest.fixture
def closed_port():
    """Ours for the length of the test, with nothing listening."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield held.getsockname()[1]


@pytest.mark.parametrize(
    "url",
    [
        "postgresql://ann:SECRET@HOST/lab",
        "postgres://ann:SECRET@HOST/lab?nonsense=1",
        "postgresql://ann@HOST/lab?password=SECRET",
        "postgresql://ann:x@SECRET@HOST/lab",
        "postgresql://ann:x@y/SECRET@HOST/lab",
        "postgresql://ann:SECRET/lab",
        "postgresql:/ann:SECRET@HOST/lab",
        "postgresql//ann:SECRET@HOST/lab",
        "mysql://ann:SECRET@HOST/lab",
        "host=HOST user=ann password=SECRET",
    ],
)
def test_no_error_shows_a_password(connect, closed_port, url):
    with pytest.raises(NextrunError) as caught:
        connect(url.replace("SECRET", SECRET).replace("HOST", f"127.0.0.1:{closed_port}"))
    assert SECRET not in "".join(traceback.format_exception(caught.value))


def test_a_password_is_neither_shown_nor_stored(postgres_url, tmp_path, row):
    url = make_url(postgres_url)
    url = url.set(password=url.password or SECRET)
    spec = {"parameters": {"x": {"range": [0, 1]}}, "outcomes": {"y": {"goal": "max"}}}
    with Campaign({**spec, "storage": url.render_as_string(hide_password=False)}) as campaign:
        campaign.record([row])
        campaign.copy_to(tmp_path / "copy.db")
        shown = f"{campaign!r} {campaign.storage} {campaign.spec} {(tmp_path / 'copy.db').read_bytes()}"
    assert f"{url.username}:***@" in shown and f":{url.password}@" not in shown


def test_passwords_are_hidden_in_any_text():
    text = f'storage = "postgresql://ann:{SECRET}@x@db/lab?password={SECRET}&sslmode=require"'
    assert hide_passwords(text) == 'storage = "postgresql://ann:***@db/lab?password=***&sslmode=require"'


def test_schemas_keep_campaigns_apart(postgres_url, connect, row):
    for count, query in enumerate(["?schema=first", "", "?schema=second"], 1):
        campaign = connect(postgres_url + query)
        assert campaign.runs().empty
        assert len(campaign.record([row] * count).added) == count
    assert len(connect(postgres_url + "?schema=first").runs()) == 1


@pytest.mark.parametrize("went_through", [True, False])
def test_a_commit_of_unknown_outcome_counts_once(postgres_url, connect, row, monkeypatch, went_through):
    import psycopg

    campaign, commit = connect(postgres_url), psycopg.Connection.commit
    campaign.record([row])

    def cut_off(connection):
        if connection.execute("SELECT pg_current_xact_id_if_assigned()").fetchone()[0] is None:
            return commit(connection)
        monkeypatch.undo()
        if went_through:
            commit(connection)
        return connection.execute("SELECT pg_terminate_backend(pg_backend_pid())")

    monkeypatch.setattr(psycopg.Connection, "commit", cut_off)
    assert campaign.record([row]).added == (2,)
    assert psycopg.Connection.commit is commit
    assert len(connect(postgres_url).runs()) == 2


def test_a_campaign_outlives_a_crash_of_the_server(need, connect, row):
    need(PostgresServer.available(), "PostgreSQL's programs, and the extra 'postgres'")
    with PostgresServer() as server:
        campaign = connect(server.url)
        campaign.record([row])
        server.stop()
        with pytest.raises(StorageUnavailable, match="server is running"):
            campaign.leases("driver", 60).renew()
        starter = threading.Thread(target=server.start)
        starter.start()
        try:
            assert campaign.record([row]).added == (2,)
        finally:
            starter.join()
        assert len(connect(server.url).runs()) == 2
