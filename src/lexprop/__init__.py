"""Grow a compact lexicon from a few labelled items and a similarity graph.

The public names are listed in `__init__.pyi`, one to a line. Each is imported when it is first
used, so that importing lexprop loads neither numba nor MPI.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
