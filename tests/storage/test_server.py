"""What is particular to PostgreSQL: passwords, schemas and lost connections."""

import socket
import threading
import traceback
import uuid

import pytest
from sqlalchemy import make_url

from benchmarks.postgres import PostgresServer
from nextrun import Campaign, NextrunError
from nextrun.storage import StorageUnavailable, backends, hide_passwords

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


@pytest.fixture
def team(postgres_url):
    """Two users with a schema each under their own name, and a way to act as the administrator."""
    import psycopg

    names = [f"user_{uuid.uuid4().hex}" for _ in range(2)]
    url = make_url(postgres_url).set(password=SECRET)
    with psycopg.connect(postgres_url, autocommit=True) as admin:
        admin.execute("REVOKE CREATE ON SCHEMA public FROM PUBLIC")
        for name in names:
            admin.execute(f"CREATE ROLE {name} LOGIN PASSWORD '{SECRET}'; CREATE SCHEMA AUTHORIZATION {name}")
        yield admin, names, [url.set(username=name).render_as_string(False) for name in names]
        admin.execute(f"DROP OWNED BY {', '.join(names)} CASCADE; DROP ROLE {', '.join(names)}")


def test_a_teammate_without_usage_is_told_what_to_ask_for(team, postgres_url, connect, row):
    admin, _, (url, _) = team
    connect(f"{postgres_url}?schema=reactor").record([row])
    with pytest.raises(NextrunError, match="may not use the schema reactor") as caught:
        connect(f"{url}?schema=reactor")
    admin.execute(str(caught.value).partition("to run: ")[2])
    assert connect(f"{url}?schema=reactor").record([row]).added == (2,)


def test_users_who_name_no_schema_share_one_campaign(team, connect, row):
    admin, (first, _), urls = team
    admin.execute(f"GRANT CREATE ON SCHEMA public TO {first}")
    admin.execute(f"ALTER DEFAULT PRIVILEGES FOR ROLE {first} GRANT ALL ON TABLES TO PUBLIC")
    assert [connect(url).record([row]).added for url in urls] == [(1,), (2,)]


@pytest.mark.parametrize("by_search_path", [False, True])
def test_a_campaign_in_a_users_default_schema_is_found_and_never_doubled(team, connect, row, by_search_path):
    """Version 0.1.0 always put it there."""
    admin, (first, _), (ours, theirs) = team
    home = "lab" if by_search_path else first
    if by_search_path:
        admin.execute(f"CREATE SCHEMA lab AUTHORIZATION {first}; ALTER ROLE {first} SET search_path = lab")
    connect(f"{ours}?schema={home}").record([row])
    admin.execute("GRANT CREATE ON SCHEMA public TO PUBLIC")
    assert connect(ours).record([row]).added == (2,)
    with pytest.raises(NextrunError, match=rf"add \?schema={home} "):
        connect(theirs)


def test_a_user_who_may_not_write_to_public_can_still_begin(team, connect, row):
    _, _, (url, _) = team
    assert [connect(url).record([row]).added for _ in range(2)] == [(1,), (2,)]


def test_a_search_path_in_the_url_keeps_campaigns_apart(team, postgres_url, connect, row):
    _, (schema, _), _ = team
    connect(postgres_url).record([row])
    assert connect(f"{postgres_url}?options=-csearch_path%3D{schema}").record([row]).added == (1,)
    assert len(connect(f"{postgres_url}?schema={schema}").runs()) == 1


def test_a_lock_time_out_names_the_lock(team, postgres_url, connect, row, monkeypatch):
    monkeypatch.setattr(backends, "PATIENCE", 0.05)
    admin, campaign = team[0], connect(postgres_url)
    campaign.record([row])
    with admin.transaction(), pytest.raises(StorageUnavailable, match="locked by another session") as caught:
        admin.execute("LOCK nextrun_runs")
        campaign.record([row])
    assert "password" not in str(caught.value)
    assert campaign.record([row]).added == (2,)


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
            connect(server.url)
        starter = threading.Thread(target=server.start)
        starter.start()
        try:
            assert campaign.record([row]).added == (2,)
        finally:
            starter.join()
        assert len(connect(server.url).runs()) == 2
