"""Tagged sentences of a synthetic language, whose suffixes and word order predict the tags."""

from itertools import pairwise

import numpy as np
import pyarrow as pa

from lexprop.core.corpus import Corpus

SUFFIX_LETTERS = {"ADJ": "ia", "DET": "u", "NOUN": "oa", "VERB": "ei"}
PATTERNS = ["DET NOUN VERB", "DET ADJ NOUN VERB DET NOUN", "NOUN VERB ADJ", "VERB DET ADJ ADJ NOUN"]


def _generate_vocabulary():
    rng = np.random.default_rng(0)
    return {
        tag: [
            "".join(rng.choice(list("bdgklmnprst"), 3)) + rng.choice(list(letters))
            for _ in range(3 if tag == "DET" else 60)
        ]
        for tag, letters in SUFFIX_LETTERS.items()
    }


def generate_corpus(sentence_count, seed):
    rng, vocabulary = np.random.default_rng(seed), _generate_vocabulary()
    sequences = [PATTERNS[i].split() for i in rng.integers(len(PATTERNS), size=sentence_count)]
    sentences = [[rng.choice(vocabulary[tag]).item() for tag in tags] for tags in sequences]
    return replace_tags(Corpus.from_sentences(sentences), [t for tags in sequences for t in tags])


def replace_tags(corpus, tags):
    return Corpus(corpus.forms, corpus.starts, pa.array(tags, pa.large_string()))


def format_conllu(corpus, tagged=True):
    lines = []
    for start, stop in pairwise(corpus.starts):
        for token in range(start, stop):
            tag = corpus.tags[token].as_py() if tagged else "_"
            lines.append(f"{token - start + 1}\t{corpus.forms[token]}\t_\t{tag}" + "\t_" * 6)
        lines.append("")
    return "\n".join(lines) + "\n"


LABELLED, UNLABELLED, HELD_OUT = (
    generate_corpus(6, 1),
    generate_corpus(500, 2),
    generate_corpus(200, 3),
)
