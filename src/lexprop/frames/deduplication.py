"""Remove duplicate annotations, and training annotations whose sentence is in a test document.

FrameNet 1.7 repeats the documents' annotations in `lu/`. In both releases, a sentence can also
recur in an exemplar or another document, with other punctuation, tokenisation or boundaries.
Only text identifies these copies: some have no `docID`, and 1.5 reuses IDs for unrelated sentences.
"""

import re
from collections.abc import Iterable, Iterator, Sequence

from lexprop.frames.annotations import Annotation

_WORD = re.compile(r"[^\W_]+")
_MIN_SHARED_WORDS = 8  # consecutive words that make two sentences overlap
_MIN_CONTAINED_WORDS = 5  # the same, if those words are the whole of either sentence


def remove_duplicates(annotations: Iterable[Annotation]) -> list[Annotation]:
    """Keep the first annotation of each sentence text, position, target and frame."""
    distinct: dict[tuple[str, str, str, str], Annotation] = {}
    for annotation in annotations:
        sentence, start = annotation.sentence, annotation.spans[0][0]
        before, after = _normalise_text(sentence[:start]), _normalise_text(sentence[start:])
        distinct.setdefault((before, after, annotation.target, annotation.frame), annotation)
    return list(distinct.values())


def remove_test_overlap(
    annotations: Sequence[Annotation], test_sentences: Sequence[str]
) -> list[Annotation]:
    """Remove the annotations whose sentence equals or overlaps one of `test_sentences`."""
    test_texts = set(map(_normalise_text, test_sentences))
    test_words = set(map(_split_words, test_sentences))
    lengths = range(_MIN_CONTAINED_WORDS, _MIN_SHARED_WORDS + 1)
    test_ngrams = {g for words in test_words for n in lengths for g in _iter_ngrams(words, n)}

    def has_overlap(words: tuple[str, ...]) -> bool:
        if "".join(words) in test_texts:
            return True
        if test_ngrams.isdisjoint(_iter_ngrams(words, _MIN_CONTAINED_WORDS)):  # most sentences
            return False
        shared = test_ngrams.intersection(g for n in lengths for g in _iter_ngrams(words, n))
        return any(len(g) == _MIN_SHARED_WORDS or g == words or g in test_words for g in shared)

    return [a for a in annotations if not has_overlap(_split_words(a.sentence))]


def _split_words(text: str) -> tuple[str, ...]:
    return tuple(_WORD.findall(text.lower()))


def _normalise_text(text: str) -> str:
    return "".join(_split_words(text))


def _iter_ngrams(words: tuple[str, ...], length: int) -> Iterator[tuple[str, ...]]:
    return zip(*(words[offset:] for offset in range(length)), strict=False)
