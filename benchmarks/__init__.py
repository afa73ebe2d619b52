"""orbit's speed, measured beside its peers. Run `make bench`."""
