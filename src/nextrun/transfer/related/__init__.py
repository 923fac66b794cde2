"""Other campaigns and sheets to learn from (transfer learning). They are read, and never changed."""

from nextrun.transfer.related.sync import RelatedSources, require_readable

__all__ = ["RelatedSources", "require_readable"]
