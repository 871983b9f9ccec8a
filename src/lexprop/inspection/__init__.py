"""Inspect a result: explain a vertex's labels, suggest seeds, and write a report."""
