"""In-memory types and array operations, with no files or MPI."""
