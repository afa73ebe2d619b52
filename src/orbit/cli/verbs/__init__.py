"""One module per verb, named after it and imported only when it is used.

A verb's module has a docstring, whose first line is its help, and two functions:
`configure(parser)` adds its arguments, and `run(arguments)` returns the exit code.
"""
