"""Short summaries of conversations, written by each agent's own CLI and kept up to date."""
