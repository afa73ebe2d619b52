"""A wave's life: plan it, build its worktrees and panes, change it, and take it down."""
