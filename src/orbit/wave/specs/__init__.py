"""Turn a folder of specs into units of work, one for each agent.

Each format is a module with `FOLDERS`, where its own tool keeps specs, and `units(folder, prefix)`.
"""
