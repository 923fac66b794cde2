"""What the runs say: the best of them, how far the models can be trusted, and when to stop."""

from nextrun.analysis.best import best_table
from nextrun.analysis.ranking import Ranking
from nextrun.analysis.stopping import Gain, remaining_gain
from nextrun.analysis.summary import Summary, summarize
from nextrun.wording import cell_text

__all__ = ["Gain", "Ranking", "Summary", "best_table", "cell_text", "remaining_gain", "summarize"]
