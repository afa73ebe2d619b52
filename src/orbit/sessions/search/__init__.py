"""Find text in conversations: in the index's prose at once, in tool traffic on demand."""
