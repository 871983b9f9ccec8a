"""Sentences of tokens, with or without tags."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from lexprop.errors import InputError


@dataclass(frozen=True, repr=False)
class Corpus:
    """Tokenised text.

    Parameters
    ----------
    forms
        The tokens of all sentences.
    starts
        Sentence s is `forms[starts[s]:starts[s + 1]]`, and none is empty.
    tags
        One for each token, null where the file gave none.
    """

    forms: pa.LargeStringArray
    starts: np.ndarray
    tags: pa.LargeStringArray | None = None

    @classmethod
    def from_sentences(cls, sentences: list[list[str]]) -> Corpus:
        """Build a corpus from lists of tokens. A sentence that is a string is an `InputError`."""
        if any(isinstance(sentence, str) for sentence in sentences):  # or each letter is a token
            raise InputError("a sentence must be a list of tokens, not a string")
        lists = pa.array([s for s in sentences if s], pa.large_list(pa.large_string()))
        return cls(lists.flatten(), lists.offsets.to_numpy())

    @classmethod
    def concatenate(cls, corpora: list[Corpus]) -> Corpus:
        """Join `corpora` in order, without their tags."""
        starts = np.cumsum(np.concatenate([[0], *(np.diff(corpus.starts) for corpus in corpora)]))
        return cls(pa.concat_arrays([corpus.forms for corpus in corpora]), starts)

    @property
    def sentence_count(self) -> int:
        return len(self.starts) - 1

    def __repr__(self) -> str:
        return f"Corpus({self.sentence_count:,} sentences, {len(self.forms):,} tokens)"
