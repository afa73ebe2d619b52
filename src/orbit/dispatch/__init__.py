"""The runner of headless tasks, which lives in a pane of the private server."""
