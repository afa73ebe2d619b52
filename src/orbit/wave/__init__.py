"""Waves: one repository's agents, each on its own branch, and the broker between them."""
