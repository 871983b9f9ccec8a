"""The terms of the objective, and its value and derivatives at a vertex."""
