"""Expand FrameNet's lexicon to unannotated targets, and identify a target's frame in a sentence."""
