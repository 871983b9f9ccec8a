"""A trained tagger: score tables that need neither the graph nor the training text."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from lexprop.core.arrow import find_indices, from_strings, match_names, take_rows
from lexprop.core.corpus import Corpus
from lexprop.core.sparse import count_pairs
from lexprop.errors import InputError
from lexprop.formats import hdf5
from lexprop.formats.atomic import StrPath
from lexprop.formats.hdf5 import read_columns, write_columns
from lexprop.parallel.world import World
from lexprop.tagger.chain import ChainInference, Factors
from lexprop.tagger.settings import DECODERS, check_choice
from lexprop.text.encoder import compute_token_vectors
from lexprop.text.trigrams import Trigrams

_FILE_KIND = "tagger"
_SHAPE_PATTERNS = {
    "capital": r"^\p{Lu}",
    "digit": r"\pN",
    "punctuation": r"^\pP+$",
    "hyphen": "-",
    "period": r"\.",
    "upper": r"^\p{Lu}{2,}$",
    "letter": r"\pL",
}
_ONE, _ZERO, _EMPTY, _EQUALS = from_strings(["1", "0", "", "="])


def _flag_matches(words: pa.Array, pattern: str, default: pa.Scalar | None = None) -> pa.Array:
    return pc.if_else(pc.match_substring_regex(words, pattern), _ONE, default)


def _compute_shapes(words: pa.Array) -> pa.Array:
    flags = (_flag_matches(words, pattern, _ZERO) for pattern in _SHAPE_PATTERNS.values())
    return pc.binary_join_element_wise(*flags, _EMPTY)


def _slice_lowercase(words: pa.Array, start: int, stop: int | None = None) -> pa.Array:
    return pc.utf8_slice_codeunits(pc.utf8_lower(words), start, stop)


# Orthographic feature templates, from general to specific. Each maps words to values, or to null.
TEMPLATES: dict[str, Callable[[pa.Array], pa.Array]] = {
    "bias": partial(_slice_lowercase, start=0, stop=0),
    "shape": _compute_shapes,
    **{name: partial(_flag_matches, pattern=pattern) for name, pattern in _SHAPE_PATTERNS.items()},
    **{f"suffix{n}": partial(_slice_lowercase, start=-n) for n in (1, 2, 3, 4)},
    **{f"prefix{n}": partial(_slice_lowercase, start=0, stop=n) for n in (1, 2, 3)},
    "lower": pc.utf8_lower,
    "word": lambda words: words,
}


def extract_feature_names(words: pa.Array, templates: Iterable[str]) -> pa.LargeStringArray:
    """Return a name such as `suffix2=ed` for each (template, word), in row-major order."""
    pairs = ((*from_strings([template]), TEMPLATES[template](words)) for template in templates)
    return pa.concat_arrays([pc.binary_join_element_wise(*pair, _EQUALS) for pair in pairs])


class WindowPosition(NamedTuple):
    """A word's position relative to the token that is being tagged."""

    offset: int
    sentence_start_only: bool = False

    def get_word_ids(self, trigrams: Trigrams) -> np.ndarray:
        """Return the id of the word at this position for each token, or -1."""
        ids = trigrams.get_words_at(self.offset)
        return np.where(trigrams.is_sentence_start, ids, -1) if self.sentence_start_only else ids


class ScoreTables(NamedTuple):
    """The tag scores that a word contributes to a token from each window position."""

    positions: list[WindowPosition]
    words: pa.LargeStringArray
    word_scores: np.ndarray  # (words, positions, tags)
    templates: list[str]
    feature_names: pa.LargeStringArray
    backoff_scores: np.ndarray  # (features, positions, tags): an unknown word sums its features'

    def compute_token_scores(self, trigrams: Trigrams) -> np.ndarray:
        rows, shape = find_indices(trigrams.words, self.words), self.word_scores.shape[1:]
        table = np.zeros((len(rows) + 1, *shape), np.float32)  # the last row is for the word id -1
        table[:-1], unknown = self.word_scores[rows], np.flatnonzero(rows < 0)
        if count := len(unknown):
            names = extract_feature_names(take_rows(trigrams.words, unknown), self.templates)
            name_indices, features = match_names(names, self.feature_names)
            design = count_pairs(name_indices % count, features, (count, len(self.feature_names)))
            sums = design @ self.backoff_scores.reshape(-1, table[0].size)
            table[unknown] = sums.reshape(-1, *shape)
        scores = np.zeros((len(trigrams.token_vertices), shape[1]), np.float32)
        for index, position in enumerate(self.positions):
            scores += table[:, index].take(position.get_word_ids(trigrams), axis=0)
        return scores


class Predictions(NamedTuple):
    tags: pa.LargeStringArray  # one for each token
    confidences: np.ndarray  # their marginal probabilities


@dataclass(frozen=True, repr=False)
class Tagger:
    """A trained tagger, from `train_tagger` or `Tagger.load`.

    Attributes
    ----------
    settings
        The training settings. `objective` has the joint objective, initially and after each round.
    tags, labelled_words
        The sorted tag set, and the distinct words of the labelled tokens.
    """

    settings: dict[str, Any]
    tags: pa.LargeStringArray
    labelled_words: pa.LargeStringArray
    tables: ScoreTables
    transitions: np.ndarray
    encoder_weights: np.ndarray | None = None  # (dimensions + 1, tags): the last row is the bias
    trigrams: pa.LargeStringArray | None = None  # for `gp`: their scores replace their words'
    trigram_scores: np.ndarray | None = None

    @property
    def column(self) -> str:
        """The CoNLL column of the training tags."""
        return self.settings.get("column", "upos")

    def tag(
        self,
        corpus: Corpus,
        decode: str = "posterior",
        *,
        vectors: np.ndarray | None = None,
        world: World | None = None,
    ) -> Predictions:
        """Return the tokens' tags and confidences. `vectors` are precomputed encoder vectors."""
        check_choice("decode", decode, DECODERS)
        if not len(corpus.forms):
            return Predictions(self.tags[:0], np.zeros(0, np.float32))
        factors = self.compute_factors(corpus, vectors)
        inference = ChainInference(corpus.starts, world or World())
        marginals = inference.compute_marginals(factors, with_transitions=False).tags
        ids = inference.decode_viterbi(factors) if decode == "viterbi" else marginals.argmax(axis=1)
        confidences = marginals[np.arange(len(ids)), ids].clip(0, 1)
        return Predictions(take_rows(self.tags, ids), confidences)

    def compute_factors(self, corpus: Corpus, vectors: np.ndarray | None = None) -> Factors:
        trigrams = Trigrams.of([corpus])
        scores = self.tables.compute_token_scores(trigrams)
        if self.encoder_weights is not None:
            if vectors is None:
                vectors = compute_token_vectors(corpus, self.settings["encoder"])
            if vectors.shape != (shape := (len(scores), len(self.encoder_weights) - 1)):
                raise InputError(f"the model needs vectors of shape {shape}, not {vectors.shape}")
            scores += vectors @ self.encoder_weights[:-1] + self.encoder_weights[-1]
        if self.trigram_scores is not None:
            rows = find_indices(trigrams.names, self.trigrams)[trigrams.token_vertices]
            scores[rows >= 0] = self.trigram_scores[rows[rows >= 0]]
        return Factors(scores, self.transitions)

    def save(self, path: StrPath) -> None:
        """Write the model to an HDF5 file."""
        tables = self.tables
        columns = {"tags": self.tags, "labelled_words": self.labelled_words}
        columns |= {"words": tables.words, "of_words": tables.word_scores}
        columns |= {"spellings": tables.feature_names, "of_spellings": tables.backoff_scores}
        columns |= {"transitions": self.transitions, "of_vectors": self.encoder_weights}
        columns |= {"trigrams": self.trigrams, "of_trigrams": self.trigram_scores}
        columns = {name: column for name, column in columns.items() if column is not None}
        settings = self.settings | {"places": tables.positions, "templates": tables.templates}
        write_columns(path, _FILE_KIND, settings, columns)

    @classmethod
    def load(cls, path: StrPath) -> Tagger:
        """Read a file that `save` wrote. A damaged file is an `InputError`."""
        settings, columns = read_columns(path, _FILE_KIND)
        with hdf5.translate_read_errors(path):
            positions = [WindowPosition(*position) for position in settings.pop("places")]
            backoff = settings.pop("templates"), columns["spellings"], columns["of_spellings"]
            tables = ScoreTables(positions, columns["words"], columns["of_words"], *backoff)
            tags, transitions = columns["tags"], columns["transitions"]
            count = len(tags)  # validate the shapes, since the kernels do not check bounds
            is_valid = tables.word_scores.shape == (len(tables.words), len(positions), count)
            if not is_valid or transitions.shape not in ((count, 1, count), (count, count, count)):
                raise ValueError("the shapes of its tables do not match its tags and words")
            optional = (columns.get(name) for name in ("of_vectors", "trigrams", "of_trigrams"))
            return cls(settings, tags, columns["labelled_words"], tables, transitions, *optional)

    def __repr__(self) -> str:
        return f"Tagger({self.settings['method']}, {len(self.tags):,} tags)"
