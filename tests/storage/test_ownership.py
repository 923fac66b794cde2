"""A campaign knows its own runs, however its files are copied, moved and renamed."""

import shutil
import sqlite3
import sys
from contextlib import closing

import pytest

from nextrun import Campaign, NextrunError
from nextrun.storage import refuse_leftover

TEXT = '[parameters]\nx = { range = [0, 9] }\n[outcomes]\ny = { goal = "max" }\n'


def begin(path, storage=None):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text((f"storage = '{storage}'\n" if storage else "") + TEXT)
    assert add_run(path) == 1
    return path


def add_run(path):
    """The number that a new run gets."""
    with Campaign(path) as campaign:
        return campaign.record([{"x": 1, "y": 2}], new=True).added[0]


def test_a_copied_file_is_refused_the_originals_runs(tmp_path, storage):
    original = begin(tmp_path / "first.toml", storage)
    copy = shutil.copy(original, tmp_path / "second.toml")
    with Campaign(copy) as campaign:
        for verb in (campaign.runs, campaign.suggest, lambda: add_run(copy)):
            with pytest.raises(NextrunError, match=r"runs of .*first\.toml, so second\.toml cannot"):
                verb()
    assert add_run(original) == 2


@pytest.mark.parametrize("storage", ["../runs.db", "{}/runs.db"])
def test_a_copied_folder_is_refused_a_database_outside_it(tmp_path, storage):
    begin(tmp_path / "may/reactor.toml", storage.format(tmp_path))
    shutil.copytree(tmp_path / "may", tmp_path / "june")
    with pytest.raises(NextrunError, match="may"):
        add_run(tmp_path / "june/reactor.toml")
    shutil.rmtree(tmp_path / "may")
    assert add_run(tmp_path / "june/reactor.toml") == 2


def test_the_original_keeps_its_runs_while_it_is_half_edited_or_written_to_from_a_dict(tmp_path):
    original = begin(tmp_path / "first.toml", "runs.db")
    copy = shutil.copy(original, tmp_path / "second.toml")
    spec = {"parameters": {"x": {"range": [0, 9]}}, "outcomes": {"y": {"goal": "max"}}}
    Campaign(spec, tmp_path / "runs.db").suggest()
    original.write_text("[parame")
    with pytest.raises(NextrunError, match=r"first\.toml"):
        add_run(copy)


@pytest.mark.parametrize("storage", [None, "runs.db", "data/runs.db"])
@pytest.mark.parametrize("carry", [shutil.move, shutil.copytree])
def test_a_whole_folder_can_be_moved_or_copied(tmp_path, storage, carry):
    (tmp_path / "old/data").mkdir(parents=True)
    begin(tmp_path / "old/reactor.toml", storage)
    carry(tmp_path / "old", tmp_path / "new")
    assert add_run(tmp_path / "new/reactor.toml") == 2


def test_a_file_that_names_its_storage_can_be_renamed(tmp_path, storage):
    renamed = begin(tmp_path / "first.toml", storage).rename(tmp_path / "second.toml")
    assert add_run(renamed) == 2
    with pytest.raises(NextrunError, match=r"runs of .*second\.toml"):
        add_run(shutil.copy(renamed, tmp_path / "first.toml"))


def test_a_file_copied_with_its_database_is_a_campaign_of_its_own(tmp_path):
    original = begin(tmp_path / "first.toml")
    for ending in ("toml", "db"):
        shutil.copy(tmp_path / f"first.{ending}", tmp_path / f"second.{ending}")
    assert (add_run(tmp_path / "second.toml"), add_run(original)) == (2, 2)
    begin(tmp_path / "third.toml")


@pytest.mark.parametrize("name", ["reactor.toml", "reactor (1).toml"])
def test_teammates_have_their_own_copies_of_the_file(tmp_path, postgres_url, name):
    ours = begin(tmp_path / "here/reactor.toml", postgres_url)
    (tmp_path / "there").mkdir()
    theirs = shutil.copy(ours, tmp_path / "there" / name)
    assert (add_run(theirs), add_run(ours)) == (2, 3)


def test_a_renamed_file_is_told_of_the_database_that_it_left_behind(tmp_path):
    folder = tmp_path / ("50% #1" if sys.platform == "win32" else "50% #1?")
    renamed = begin(folder / "first.toml").rename(folder / "second.toml")
    with pytest.raises(NextrunError, match=r"rename first\.db to second\.db"):
        add_run(renamed)
    (folder / "first.db").rename(folder / "second.db")
    begin(folder / "third.toml")
    assert add_run(renamed) == 2


def test_other_databases_in_the_folder_stop_no_new_campaign(tmp_path, caplog):
    begin(tmp_path / "old.toml").unlink()
    (tmp_path / "Thumbs.db").write_text("not SQLite")
    with closing(sqlite3.connect(tmp_path / "samples.db")) as busy:
        busy.executescript("CREATE TABLE vials (x); BEGIN EXCLUSIVE")
        (tmp_path / "new.toml").write_text(TEXT.replace("x =", "z ="))
        assert Campaign(tmp_path / "new.toml").suggest()["run"].tolist() == [1]
    assert caplog.text.count("old.db beside it") == 1


def test_a_new_file_is_refused_a_left_over_database(tmp_path, monkeypatch):
    refuse_leftover(tmp_path / "reactor.toml")
    assert not list(tmp_path.iterdir())
    begin(tmp_path / "reactor.toml").unlink()
    with pytest.raises(NextrunError, match=r"reactor\.db holds the runs of an earlier campaign"):
        refuse_leftover(tmp_path / "reactor.toml")
    monkeypatch.setenv("NEXTRUN_STORAGE", str(tmp_path / "reactor.db"))
    with pytest.raises(NextrunError, match="Unset or change NEXTRUN_STORAGE"):
        refuse_leftover(tmp_path / "elsewhere.toml")
