"""The command line, with a module for each family of commands.

A command imports the library only when it runs, so that `--help` loads nothing heavy.
"""
