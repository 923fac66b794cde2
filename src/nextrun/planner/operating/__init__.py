"""The operating point: scatter in production, the operating window, and a compromise among goals."""
