"""CRFsuite, with the reference scorer's features."""

from pathlib import Path
from time import perf_counter

import pycrfsuite
from yardsticks import FORM, UPOS, read_conllu, word_features, write_conllu


def _extract_features(sentence):
    words = [row[FORM] for row in sentence]
    return [word_features(words, i) for i in range(len(words))]


def train_model(labelled, model, iteration_count=200):
    options = {"c2": 0.03, "max_iterations": iteration_count, "feature.possible_transitions": True}
    trainer = pycrfsuite.Trainer(params=options, verbose=False)
    for sentence in read_conllu(Path(labelled)):
        trainer.append(_extract_features(sentence), [row[UPOS] for row in sentence])
    trainer.train(model)


def tag_file(model, text, output):
    """Return the seconds to read, tag and write, which exclude loading the model."""
    tagger = pycrfsuite.Tagger()
    tagger.open(model)
    start = perf_counter()
    sentences = read_conllu(Path(text))
    for sentence in sentences:
        for row, tag in zip(sentence, tagger.tag(_extract_features(sentence)), strict=True):
            row[UPOS] = tag
    write_conllu(output, sentences, tagged=True)
    return perf_counter() - start
