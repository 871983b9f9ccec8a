"""Optimisers and training loops of the classifiers."""
