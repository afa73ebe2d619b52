"""One module per verb, with the same parts as those in `orbit.cli.verbs`.

A dash in a verb is an underscore in its module's name.
"""
