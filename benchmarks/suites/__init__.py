"""One module for each area, with `run() -> Iterator[Figure]`."""
