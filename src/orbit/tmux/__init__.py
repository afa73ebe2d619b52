"""orbit's private tmux server. It deals in panes and text, and knows nothing about agents."""
