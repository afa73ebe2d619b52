"""The verbs of `orbit wave`, which are also those of `git paw`."""
