"""Tokens and estimated cost, by day, project, agent and model."""
