"""The terminal's input, read by orbit itself: Textual's own parser loses keys that agents need."""
