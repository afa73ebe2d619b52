"""The live pane. tmux is the only terminal emulator: orbit draws what it captures there."""
