"""Seconds and memory for jobs small and large, through Python, the command line and the web app."""
