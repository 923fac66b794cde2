"""Old databases open, and databases that are not ours to touch stay as they are."""

import shutil
import sqlite3
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from io import StringIO
from pathlib import Path

import pandas as pd
import pytest
import sqlalchemy as sa
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from nextrun import Campaign, NextrunError
from nextrun.storage import StorageUnavailable, backends, migrations, schema

FIXTURES = Path(__file__).parent / "fixtures"

NEXT_FORMAT = """
from alembic import op
revision, down_revision = "4", "3"
def upgrade():
    op.execute("CREATE TABLE nextrun_later (x INTEGER)")
    op.execute("{}")
"""


def engine_for(storage):
    url = (
        storage.replace("postgresql:", "postgresql+psycopg:") if "://" in storage else f"sqlite:///{storage}"
    )
    return sa.create_engine(url, poolclass=sa.NullPool)


def sql(storage, statement):
    with engine_for(storage).begin() as connection:
        result = connection.exec_driver_sql(statement)
        return result.scalar() if result.returns_rows else None


def test_the_migrations_and_the_live_schema_agree(storage, connect, row):
    with engine_for(storage).begin() as connection:
        migrations.upgrade(connection)
        context = MigrationContext.configure(connection, opts={"version_table": schema.format_table.name})
        assert context.get_current_revision() == str(schema.FORMAT)
        assert compare_metadata(context, schema.metadata) == []
    assert connect(storage).record([row]).added == (1,)


def test_no_migration_imports_live_code():
    scripts = list((migrations.SCRIPTS / "versions").glob("*.py"))
    assert len(scripts) == schema.FORMAT
    assert not [
        script
        for script in scripts
        if "import nextrun" in (text := script.read_text()) or "from nextrun" in text
    ]


def test_a_migration_happens_whole_or_not_at_all(storage, connect, row, tmp_path, monkeypatch):
    connect(storage).record([row])
    scripts = shutil.copytree(migrations.SCRIPTS, tmp_path / "100% later")
    monkeypatch.setattr(migrations, "SCRIPTS", scripts)
    monkeypatch.setattr(schema, "FORMAT", 4)
    monkeypatch.setattr(schema, "OLDEST_READ", 4)
    monkeypatch.setattr("sys.dont_write_bytecode", True)
    (scripts / "versions/format_4.py").write_text(NEXT_FORMAT.format("DROP TABLE missing"))
    with pytest.raises(NextrunError):
        connect(storage)
    assert not sa.inspect(engine_for(storage)).has_table("nextrun_later")

    (scripts / "versions/format_4.py").write_text(NEXT_FORMAT.format("SELECT 1"))
    assert connect(storage).runs()["y"].tolist() == [2.5]
    assert sql(storage, "SELECT version_num FROM nextrun_format") == "4"


def restore(name, folder):
    """The fixtures are never made anew: they stand for what users have on their disks."""
    with closing(sqlite3.connect(folder / f"{name}.db")) as connection:
        connection.executescript((FIXTURES / f"{name}.sql").read_text(encoding="utf-8"))
    return Campaign(shutil.copy(FIXTURES / f"{name}.toml", folder))


def test_format_1_with_corrections_edits_and_leases_shows_what_version_0_1_0_showed(tmp_path, loop):
    campaign = restore("format_1_edited", tmp_path)
    for verb in ("runs", "history"):
        then = pd.read_csv(FIXTURES / f"format_1_edited_{verb}.csv")
        now = pd.read_csv(StringIO(getattr(campaign, verb)().to_csv()))
        pd.testing.assert_frame_equal(now[then.columns], then)
    assert campaign.pending()["run"].tolist() == [6, 9]
    loop(campaign, 7, lambda settings: {"yield": 1, "purity": 95})
    assert (campaign.pending()["run"].tolist(), len(campaign.runs())) == ([6], 9)


def test_two_threads_each_bring_their_own_store_up_to_date(tmp_path, monkeypatch):
    folders = [tmp_path / name for name in "ab"]
    both, configure = threading.Barrier(2), MigrationContext.configure

    def in_step(*args, **options):
        with suppress(threading.BrokenBarrierError):
            both.wait(0.5)  # the two migrations overlap, if anything lets them
        return configure(*args, **options)

    def write(folder):
        folder.mkdir()
        with restore("format_1", folder) as campaign:
            return campaign.record([{"run": 5, "yield": 60}]).completed

    monkeypatch.setattr(MigrationContext, "configure", in_step)
    with ThreadPoolExecutor(2) as threads:
        assert list(threads.map(write, folders)) == [(5,), (5,)]
    for folder in folders:
        assert sql(str(folder / "format_1.db"), "SELECT version_num FROM nextrun_format") == str(
            schema.FORMAT
        )


def test_format_1_still_opens_and_goes_on(tmp_path, loop):
    campaign = restore("format_1", tmp_path)
    runs = campaign.runs()
    assert runs["status"].tolist() == ["done", "cancelled", "failed", "done", "pending"]
    assert runs.loc[0, ["duration", "solvent", "speed", "yield", "colour", "vial"]].tolist() == [
        *(90, "oxolane", 300, 41.5, 3, "A1")
    ]
    assert campaign.history(1).iloc[-1][["column", "old", "new"]].tolist() == ["yield", 14.5, 41.5]
    (tmp_path / "old.csv").write_text("duration,solvent,speed,status\n180,DMF,300,failed\n")
    assert campaign.record(tmp_path / "old.csv").unchanged == 1
    assert campaign.suggest(1)["run"].tolist() == [6]
    loop(campaign, 4, lambda settings: {"yield": 1})
    assert campaign.pending()["run"].tolist() == [6]  # run 5 had a lease, and was taken up


def test_format_1_is_read_as_it_is_and_migrated_by_the_first_write(storage, tmp_path):
    with restore("format_1_edited", tmp_path) as source:
        runs, history = source.runs(), source.history()
        source.copy_to(storage)  # the rows as they are
    sql(storage, "UPDATE nextrun_format SET version_num = '1'")
    with Campaign(tmp_path / "format_1_edited.toml", storage) as campaign:
        pd.testing.assert_frame_equal(campaign.runs(), runs)
        assert sql(storage, "SELECT version_num FROM nextrun_format") == "1"
        campaign.cancel(9)
        assert sql(storage, "SELECT version_num FROM nextrun_format") == str(schema.FORMAT)
        pd.testing.assert_frame_equal(campaign.history().iloc[:-1], history)


def test_format_2_keeps_its_bounds_grades_and_replicates(tmp_path):
    with restore("format_2", tmp_path) as campaign:
        columns = ["hardness", "H2", "monomer", "monomer_bound", "stable", "lot"]
        assert campaign.runs().loc[0, columns].tolist() == [42, 43, 0.02, "<", "pass", "A"]


def test_the_confirmations_of_version_0_2_0_open_whole_and_go_on(storage, tmp_path):
    """The limit on impurity and the unit of time were changed before the fourth, which tests a window."""
    with restore("format_2_confirmed", tmp_path) as source:
        for verb in ("runs", "history"):
            then = pd.read_csv(FIXTURES / f"format_2_confirmed_{verb}.csv")
            now = pd.read_csv(StringIO(getattr(source, verb)().to_csv()))
            pd.testing.assert_frame_equal(now[then.columns], then)
        old = source.confirmations()
        assert old.verdict.tolist() == ["inconclusive", "confirmed", "inconclusive", "pending"]
        assert old.duration.tolist()[:3] == [3600, 3600, 3000]
        assert "run 16 was cancelled once its result was known" in old.attrs["notes"][0]
        assert "run 21 was made at duration = 4200 s" in old.attrs["notes"][2]
        assert "at most 3<" in source.handover(tmp_path / "2.html", 2).read_text(encoding="utf-8")
        source.copy_to(storage)
    sql(storage, "UPDATE nextrun_format SET version_num = '2'")
    with Campaign(tmp_path / "format_2_confirmed.toml", storage) as campaign:
        campaign.record([{"run": 23, "yield": 49, "impurity": 2.6}])
        campaign.record(campaign.confirm(2, run=6).assign(**{"yield": 90, "impurity": 1.51}))
    with Campaign(tmp_path / "format_2_confirmed.toml", storage) as campaign:
        new = campaign.confirmations()
        assert new.attrs["notes"][:3] == old.attrs["notes"][:3]
        assert new.verdict.tolist()[3:] == ["not confirmed", "confirmed"]
        assert "measured at the corners" in campaign.handover_html(4)


def test_format_3_keeps_its_confirmation_through_a_copy(storage, tmp_path):
    with restore("format_3", tmp_path) as source:
        document = source.handover_html()
        source.copy_to(storage)
    with Campaign(tmp_path / "format_3.toml", storage) as campaign:
        assert campaign.handover_html() == document
        campaign.record([{"run": run, "hardness": 50, "monomer": 0.6} for run in (10, 11)])
        assert campaign.confirmations()[["verdict", "cure"]].to_numpy().tolist() == [["confirmed", 80]]


def test_a_newer_format_is_refused_also_by_a_campaign_already_open(storage, connect, row):
    campaign = connect(storage)
    campaign.record([row])
    sql(storage, "UPDATE nextrun_format SET version_num = '99'")
    before = campaign.database and campaign.database.read_bytes()
    for verb in (
        lambda: connect(storage),
        lambda: campaign.record([row]),
        campaign.suggest,
    ):
        with pytest.raises(NextrunError, match=r"newer version of nextrun.*pip install \.$"):
            verb()
    assert sql(storage, "SELECT count(*) FROM nextrun_runs") == 1
    assert before == (campaign.database and campaign.database.read_bytes())


def overwrite(path, at, data):
    with path.open("r+b") as file:
        file.seek(at)
        file.write(data)


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda path: path.write_text("x,y\n1,2\n" * 50), "not a nextrun database"),
        (lambda path: sql(str(path), "DROP TABLE nextrun_format"), "not a nextrun database"),
        (lambda path: path.write_bytes(path.read_bytes()[:9000]), "is damaged"),
        (lambda path: overwrite(path, 4096, b"\xff" * 30_000), "is damaged"),
        (lambda path: sql(str(path), "DELETE FROM nextrun_runs WHERE number = 1"), "run 1 is missing"),
        (lambda path: sql(str(path), "UPDATE nextrun_runs SET data = 'oops'"), "is damaged"),
        # SQLite's own mark for a read-only file, since permissions do not stop an administrator.
        (lambda path: overwrite(path, 18, b"\x03"), "is read-only"),
    ],
)
def test_a_file_that_cannot_be_used_is_refused_untouched(tmp_path, connect, row, spoil, message):
    path = tmp_path / "runs.db"
    connect(path).record([row] * 2)
    spoil(path)
    before = path.read_bytes()
    with pytest.raises(NextrunError, match=message):
        connect(path).record([row])
    assert (path.read_bytes(), list(tmp_path.iterdir())) == (before, [path])


def test_a_locked_file_is_named_and_works_again_later(tmp_path, connect, row, monkeypatch):
    monkeypatch.setattr(backends, "PATIENCE", 0.05)
    campaign = connect(tmp_path / "runs.db")
    campaign.record([row])
    with closing(sqlite3.connect(campaign.database)) as viewer:
        viewer.execute("BEGIN IMMEDIATE")
        assert len(campaign.runs()) == 1
        with pytest.raises(StorageUnavailable, match="locked by another program"):
            campaign.record([row])
    assert campaign.record([row]).added == (2,)


def test_a_commit_that_a_reader_holds_up_is_undone(tmp_path, connect, row, monkeypatch):
    monkeypatch.setattr(backends, "PATIENCE", 0.05)
    campaign = connect(tmp_path / "runs.db")
    campaign.record([row])
    with closing(sqlite3.connect(campaign.database)) as viewer:
        viewer.executescript("BEGIN; SELECT * FROM nextrun_runs")
        with pytest.raises(StorageUnavailable):
            campaign.record([row])
    assert len(campaign.runs()) == 1


def test_a_missing_folder_is_named(tmp_path, connect, row):
    with pytest.raises(NextrunError, match="its folder exists"):
        connect(tmp_path / "nowhere" / "runs.db").record([row])


def test_no_file_is_made_until_there_is_something_to_store(tmp_path, connect, row):
    campaign = connect(tmp_path / "runs.db")
    for verb in (campaign.runs, campaign.best, campaign.history):
        verb()
    campaign.record([row], dry_run=True)
    with pytest.raises(NextrunError):
        campaign.record([{"run": 1, "y": 1}])
    assert not list(tmp_path.iterdir())


def test_files_use_the_rollback_journal_with_full_syncing(tmp_path, connect, row):
    campaign = connect(tmp_path / "runs.db")
    campaign.record([row])
    with backends.Sqlite(backends.Location(campaign.database)).connect() as connection:
        pragmas = [
            connection.exec_driver_sql(f"PRAGMA {name}").scalar() for name in ("journal_mode", "synchronous")
        ]
    assert pragmas == ["delete", 3]


def test_a_restored_backup_is_noticed_by_a_campaign_that_is_open(tmp_path, connect, row):
    campaign = connect(tmp_path / "runs.db")
    campaign.record([row])
    shutil.copy(campaign.database, tmp_path / "backup.db")
    campaign.record([{**row, "y": 7}])
    connect(tmp_path / "backup.db").record([{**row, "y": 8}])
    (tmp_path / "backup.db").replace(campaign.database)
    assert campaign.runs()["y"].tolist() == [2.5, 8]
    campaign.database.unlink()
    assert campaign.record([row]).added == (1,)
