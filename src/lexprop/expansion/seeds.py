"""Seeds that name trigrams or words, as labels of vertices and as training examples."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array

from lexprop.core.arrow import find_indices, match_names, take_rows
from lexprop.core.lexicon import Lexicon
from lexprop.core.sparse import count_pairs
from lexprop.objective.fidelity import select_matched_seeds
from lexprop.propagation.validation import MIN_TUNING_SEED_COUNT, split_seeds
from lexprop.text.trigrams import Trigrams, escape_spaces


@dataclass(frozen=True, repr=False)
class MatchedSeeds:
    """Seeds that occur in the corpus. A word covers each vertex that has it as its centre."""

    trigrams: Trigrams
    lexicon: Lexicon  # normalised
    coverage: csr_array  # (seeds, vertices), with no empty row

    @classmethod
    def from_lexicon(cls, trigrams: Trigrams, seeds: Lexicon) -> MatchedSeeds:
        """Keep the `seeds` that cover a vertex. The others are counted in a warning."""
        vertices, rows = match_names(trigrams.names, seeds.names)
        centre_rows = find_indices(trigrams.words, escape_spaces(seeds.names))[trigrams.types[1]]
        centred = np.flatnonzero(centre_rows >= 0)
        pairs = np.append(rows, centre_rows[centred]), np.append(vertices, centred)
        coverage = count_pairs(*pairs, (len(seeds.names), trigrams.vertex_count))
        is_matched = np.diff(coverage.indptr) > 0
        matched = select_matched_seeds(seeds, is_matched, "word or trigram of the corpus")
        return cls(trigrams, seeds, coverage)._select_subset(matched)

    def _select_subset(self, subset: Lexicon) -> MatchedSeeds:
        rows = find_indices(subset.names, self.lexicon.names)
        return MatchedSeeds(self.trigrams, subset, self.coverage[rows])

    def __len__(self) -> int:
        return len(self.lexicon.names)

    @cached_property
    def validation_split(self) -> tuple[MatchedSeeds, MatchedSeeds | None]:
        """The training seeds, and the held-out seeds if there are enough to tune on."""
        if len(self) < MIN_TUNING_SEED_COUNT:
            return self, None
        training, held_out = split_seeds(self.lexicon)
        return self._select_subset(training), self._select_subset(held_out)

    @cached_property
    def unit(self) -> str:
        """What most of the seeds name: `word` or `trigram`."""
        return "word" if 2 * len(self.to_word_lexicon().names) > len(self) else "trigram"

    def to_word_lexicon(self) -> Lexicon:
        """Return the seeds that name words, under the corpus's names for those words."""
        words, rows = match_names(self.trigrams.words, escape_spaces(self.lexicon.names))
        names = take_rows(self.trigrams.words, words)
        return Lexicon(names, self.lexicon.labels, self.lexicon.scores[rows])

    def to_vertex_lexicon(self, max_per_seed: int | None = None) -> Lexicon:
        """Label the covered vertices, or evenly spaced ones. A trigram seed overrides its word."""
        (rows, vertices), indptr = self.coverage.tocoo().coords, self.coverage.indptr
        if max_per_seed is not None:
            strides = -(-np.diff(indptr)[rows] // max_per_seed)
            is_kept = (np.arange(len(rows)) - indptr[rows]) % strides == 0
            rows, vertices = rows[is_kept], vertices[is_kept]
        is_word = find_indices(self.lexicon.names, self.trigrams.names.take(vertices)) < 0
        trigrams_first = np.argsort(is_word[rows], kind="stable")
        vertices, first = np.unique(vertices[trigrams_first], return_index=True)
        scores = self.lexicon.scores[rows[trigrams_first][first]]
        return Lexicon(take_rows(self.trigrams.names, vertices), self.lexicon.labels, scores)

    def sample_tokens(self, count: int, rng: np.random.Generator) -> tuple[np.ndarray, csr_array]:
        """Return random tokens and their seeds' scores. All seeds are sampled equally often."""
        epochs = [rng.permutation(len(self)) for _ in range(count // len(self) + 1)]
        ids = rows = np.concatenate(epochs)[:count]
        for matrix in self.coverage, self.trigrams.occurrence_matrix:  # seed → vertex → token
            ids = matrix.indices[rng.integers(matrix.indptr[ids], matrix.indptr[ids + 1])]
        return ids.astype(int), self.lexicon.scores[rows]
