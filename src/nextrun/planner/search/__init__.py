"""Finding the allowed point with the highest score, by asking for scores alone."""
