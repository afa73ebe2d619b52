"""The list of sessions: the index of transcripts, and the rules that give each its state."""
