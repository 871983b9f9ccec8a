"""The iterations of the solvers."""
