"""The terminal that orbit runs in: what it can do, and how to ask. It knows nothing of agents."""
