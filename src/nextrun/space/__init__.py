"""Settings as points: the values that may be suggested, the rules on them, and a model's view of them."""
