"""Check what orbit depends on, and name the remedy for each fault."""
