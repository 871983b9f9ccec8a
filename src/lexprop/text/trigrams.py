"""A corpus's words and trigram types as integer ids, and their tag distributions."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy.sparse import csr_array

from lexprop.core.corpus import Corpus
from lexprop.core.encoding import encode_strings, encode_tuples
from lexprop.core.lexicon import Lexicon
from lexprop.core.sparse import count_pairs, normalise_rows
from lexprop.errors import InputError

_START, _END = "<s>", "</s>"
_RADIUS = 2  # of the window around each token


def escape_spaces(words: pa.Array) -> pa.Array:
    """Replace spaces by underscores, since spaces separate the words of a trigram's name."""
    return pc.replace_substring(words, " ", "_")


@dataclass(frozen=True, repr=False)
class Trigrams:
    """The vertices of a trigram graph, and each token's window. `Trigrams.of` builds one.

    Attributes
    ----------
    words
        The sorted vocabulary, including the padding symbols `<s>` and `</s>`.
    windows
        `windows[2 + d, t]` is the word id at offset d from token t. Context tokens come last.
    token_vertices
        The vertex of each token, or -1 if only the context has its trigram.
    types
        Of shape (3, vertices): the left, centre and right word ids, sorted by centre.
    """

    words: pa.LargeStringArray
    windows: np.ndarray
    token_vertices: np.ndarray
    types: np.ndarray

    @classmethod
    def of(cls, corpora: Sequence[Corpus], context: Sequence[Corpus] = ()) -> Trigrams:
        """Index the trigrams of `corpora`. `context` adds to the statistics, but no vertices."""
        token_count, texts = sum(len(corpus.forms) for corpus in corpora), [*corpora, *context]
        if not token_count:
            raise InputError("the corpus has no tokens")
        forms = [pa.array([_START, _END], pa.large_string()), *(text.forms for text in texts)]
        ids, words = encode_strings(escape_spaces(pa.concat_arrays(forms)))
        (start, end), tokens = ids[:2], ids[2:]
        lengths = np.concatenate([np.diff(text.starts) for text in texts])
        following = np.repeat(np.cumsum(lengths), lengths) - np.arange(len(tokens)) - 1
        preceding = np.repeat(lengths, lengths) - following - 1
        windows = np.stack([
            np.where(preceding < -d, start, np.where(following < d, end, np.roll(tokens, -d)))
            for d in range(-_RADIUS, _RADIUS + 1)
        ])  # fmt: skip
        left, centre, right = triples = windows[_RADIUS - 1 : _RADIUS + 2]
        trigram_ids = encode_tuples(centre, left, right)
        example_tokens = np.full(trigram_ids.max() + 1, -1)
        example_tokens[trigram_ids[:token_count]] = np.arange(token_count)
        is_vertex = example_tokens >= 0
        token_vertices = np.where(is_vertex, np.cumsum(is_vertex) - 1, -1)[trigram_ids]
        return cls(words, windows, token_vertices, triples[:, example_tokens[is_vertex]])

    @property
    def vertex_count(self) -> int:
        return self.types.shape[1]

    def get_words_at(self, offset: int) -> np.ndarray:
        """Return the id of the word at `offset` from each token."""
        return self.windows[_RADIUS + offset]

    @cached_property
    def is_sentence_start(self) -> np.ndarray:
        return self.get_words_at(-1) == pc.index(self.words, _START).as_py()

    @cached_property
    def occurrence_matrix(self) -> csr_array:
        """The (vertices, tokens) matrix that averages over each vertex's tokens."""
        tokens = np.flatnonzero(self.token_vertices >= 0)
        rows = self.token_vertices[tokens]
        weights = (1 / np.bincount(rows)[rows]).astype(np.float32)
        return csr_array((weights, (rows, tokens)), (self.vertex_count, len(self.token_vertices)))

    @cached_property
    def names(self) -> pa.LargeStringArray:
        """`left centre right` for each vertex."""
        columns = (self.words.take(ids) for ids in self.types)
        return pc.binary_join_element_wise(*columns, pa.scalar(" ", pa.large_string()))


def corpus_seeds(corpus: Corpus, *, words: bool = False, counts: bool = False) -> Lexicon:
    """Build seeds or gold labels from a tagged corpus.

    Parameters
    ----------
    corpus
        The text. Tokens without a tag are skipped.
    words
        List words instead of trigrams.
    counts
        Return counts instead of relative frequencies.

    Returns
    -------
    Lexicon
        The distribution of the tags of each word, or of each trigram's centre.

    Raises
    ------
    InputError
        If the corpus has no tags or no tokens.
    """
    if corpus.tags is None:
        raise InputError("the corpus has no tags")
    trigrams = Trigrams.of([corpus])
    names = trigrams.words if words else trigrams.names
    rows = trigrams.get_words_at(0) if words else trigrams.token_vertices
    is_tagged = corpus.tags.is_valid().to_numpy(zero_copy_only=False)
    columns, labels = encode_strings(corpus.tags.drop_null())
    table = count_pairs(rows[is_tagged], columns, (len(names), len(labels))).astype(np.float64)
    scores = table if counts else normalise_rows(table)
    return Lexicon(names, tuple(labels.to_pylist()), scores).drop_empty_rows()
