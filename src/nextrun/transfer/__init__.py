"""Head starts (transfer learning): related runs, other levels, a guess or a formula, for the models."""
