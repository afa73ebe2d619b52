"""What a wave tells its agents and its orchestrator, and the files that it puts in their way."""
