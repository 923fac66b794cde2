from nextrun.constraints import Formula as Formula, Rule as Rule  # noqa: I001
