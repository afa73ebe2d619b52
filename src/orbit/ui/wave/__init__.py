"""The wave dashboard. It only observes."""
