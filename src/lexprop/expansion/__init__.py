"""Build a lexicon from a corpus and seeds in one step, and query a saved lexicon."""
