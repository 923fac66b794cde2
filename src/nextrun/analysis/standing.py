from nextrun.analysis.ranking import Ranking as Standing

__all__ = ["Standing"]
