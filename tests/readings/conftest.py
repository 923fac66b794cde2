import pytest

from nextrun import Campaign


@pytest.fixture
def lab(tmp_path):
    """Writes or edits a campaign file with one parameter, x, and these outcomes."""
    opened = []

    def write(outcomes, parameters=""):
        text = f"seed = 1\n[parameters]\nx = {{ range = [0, 10] }}\n{parameters}\n[outcomes]\n{outcomes}\n"
        (tmp_path / "lab.toml").write_text(text, encoding="utf-8")
        opened.append(Campaign(tmp_path / "lab.toml"))
        return opened[-1]

    yield write
    for campaign in opened:
        campaign.close()


@pytest.fixture
def sheet(tmp_path):
    def write(text, name="sheet.csv"):
        (tmp_path / name).write_text(text, encoding="utf-8")
        return tmp_path / name

    return write
