"""Generated problems to tune the planner on, and paired comparisons of two versions of it."""
