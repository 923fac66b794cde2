"""Where a run may be, and how to find the point there with the highest score, by asking for scores alone."""
