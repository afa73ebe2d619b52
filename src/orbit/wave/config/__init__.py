"""A wave's settings: `.git-paw/config.toml` over `~/.config/git-paw/config.toml`."""
