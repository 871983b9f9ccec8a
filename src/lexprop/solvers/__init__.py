"""Minimise an objective on a distributed graph."""
