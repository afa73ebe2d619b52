"""What agents and the orchestrator do through the broker, behind the scripts and MCP alike."""
