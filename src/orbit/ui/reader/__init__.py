"""The full-screen reader for one conversation."""
