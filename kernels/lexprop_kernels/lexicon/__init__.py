"""Group, prune, score and print the rows of a lexicon."""
