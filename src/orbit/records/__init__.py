"""orbit's own durable state. Every format carries a version."""
