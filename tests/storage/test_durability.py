"""Small versions of benchmarks/durability.py, whose functions assert what must hold."""

import multiprocessing

import pytest

if "fork" not in multiprocessing.get_all_start_methods():
    pytest.skip("needs fork and kill -9", allow_module_level=True)

from benchmarks.durability import share_a_campaign, survive_kills


def test_kills_during_record_lose_nothing(storage, tmp_path):
    assert survive_kills(storage, tmp_path, kills=8)["landed inside a write, which was undone"] >= 1


def test_processes_share_a_campaign(storage):
    assert share_a_campaign(storage, processes=3, rounds=2) == 12
