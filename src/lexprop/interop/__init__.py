"""Interfaces to other software: SciPy, NetworkX, pandas, scikit-learn and Junto."""
