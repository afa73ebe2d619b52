"""The broker host: the process that serves a wave's journal and watches its agents."""
