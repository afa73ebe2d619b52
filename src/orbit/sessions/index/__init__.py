"""The index: one SQLite file that can always be rebuilt from the agents' stores."""
