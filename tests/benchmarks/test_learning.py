"""The benchmark of learning still runs."""

from benchmarks import learning


def test_a_screen_and_a_map_are_scored():
    assert learning.screen(range(13, 14))["factors"] == 1
    assert 0 < learning.mapped(range(1))["error"] < 1
