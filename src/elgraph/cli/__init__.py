"""The command line: reads options, calls the library, prints.

Each command imports what it needs when it runs, so that `--help` answers at once.
"""

from elgraph.cli.app import main

__all__ = ["main"]
