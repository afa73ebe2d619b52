"""The main dashboard."""
