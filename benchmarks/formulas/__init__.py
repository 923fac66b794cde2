"""What it is worth to model the parts of a formula: in runs, and in time beside BoTorch."""
