"""Head starts (transfer learning): what is expected of an outcome before its own runs."""
