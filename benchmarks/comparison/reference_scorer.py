"""The reference scorer's functions, with paths as strings, which JSON can pass."""

from pathlib import Path

from yardsticks import lexicon_logreg, read_lexicon, score_lexicon


def run_classifier(directory):
    return lexicon_logreg(Path(directory))


def score_files(lexicon, gold):
    return score_lexicon(read_lexicon(Path(lexicon)), read_lexicon(Path(gold)))
