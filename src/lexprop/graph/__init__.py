"""Build graphs from edge lists, vectors and trigrams, and order their vertices."""
