"""Tell the user when a session needs attention or finishes."""
