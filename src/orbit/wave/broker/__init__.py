"""The messages of a wave, the rules that follow from them, and the one way to publish."""
