"""The MCP server: the coordination verbs as tools, and read-only access to sessions."""
