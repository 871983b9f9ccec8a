"""The data-fidelity term Σ a_i δ(q_i, r_i): seeds and a prior, matched to one rank's vertices."""

from collections.abc import Iterable, Sequence

import numpy as np
from scipy.sparse import csr_array, vstack

from lexprop.core.arrow import match_names, take_rows
from lexprop.core.lexicon import Lexicon, find_label_indices
from lexprop.core.sparse import build_csr, normalise_rows, scatter_rows
from lexprop.errors import InputError
from lexprop.parallel.local_graph import LocalGraph
from lexprop.progress import log

_EXAMPLE_COUNT = 3


class FidelityTerm:
    """Each owned vertex's target r_i, which is its seed or else its prior; and its component.

    `seeds` and `prior` are as `match_seeds` and `match_prior` return them.
    """

    def __init__(self, graph: LocalGraph, seeds: Lexicon, prior: csr_array | None = None) -> None:
        world, self.seed_count = graph.world, len(seeds.names)
        rows, seed_ids = match_names(graph.names, seeds.names)
        self.targets = self.seeds = scatter_rows(seeds.scores[seed_ids], rows, graph.owned_count)
        self.is_seed = np.diff(self.seeds.indptr) > 0
        if prior is not None:
            others = np.flatnonzero(~self.is_seed)
            prior = scatter_rows(prior[others], others, graph.owned_count)
            self.targets = prior + self.seeds.astype(np.float32)
        self.has_prior = (np.diff(self.targets.indptr) > 0) & ~self.is_seed
        self.prior_count = int(world.allreduce_sum(np.array([self.has_prior.sum()]))[0])
        # By the maximum principle, no vertex has more mass than this at the optimum.
        self.max_mass = float(seeds.scores.sum(axis=1).max(initial=1.0))

        # A component's key is its lowest seed id. Those with no seed get larger keys.
        prior_only_key, unreached_key = self.seed_count, self.seed_count + 1
        keys = np.where(self.has_prior, prior_only_key, unreached_key)
        keys[rows] = seed_ids
        keys = graph.compute_component_minimum(keys)
        self.reached = keys < unreached_key
        seed_keys = np.zeros(self.seed_count, np.int64)
        seed_keys[seed_ids] = keys[rows]
        distinct_keys, seed_components, seed_counts = np.unique(
            world.allreduce_sum(seed_keys), return_inverse=True, return_counts=True
        )

        self.components = np.searchsorted(distinct_keys, keys)  # one past the last, with no seed
        coordinates = seed_components, np.arange(self.seed_count)
        averaging = csr_array((1 / seed_counts[seed_components], coordinates))
        self.component_means = averaging @ seeds.scores
        self._sqrt_component_means = (averaging @ seeds.scores.sqrt()).power(2)
        sizes = world.allreduce_sum(np.bincount(self.components, minlength=len(seed_counts) + 1))
        self.vertices_per_seed = sizes[:-1] / seed_counts

    def get_means(self, labels: range, in_sqrt: bool = False) -> np.ndarray:
        """Return each component's mean seed, in q or in √q; and zeros for those with no seed."""
        means = self._sqrt_component_means if in_sqrt else self.component_means
        return np.vstack([means[:, labels.start : labels.stop].toarray(), np.zeros(len(labels))])

    def fill_components(self, q: np.ndarray, values: np.ndarray) -> None:
        """Set each owned row of `q` to its component's row of `values`."""
        rows = np.zeros((len(values), q.shape[1]), q.dtype)
        rows[:, : values.shape[1]] = values
        np.take(rows, self.components, axis=0, out=q[: len(self.components)], mode="clip")


def match_seeds(seeds: Lexicon, graph: LocalGraph, counts: bool) -> Lexicon:
    """Return the seeds that name a vertex, with only their labels, normalised unless `counts`."""
    local_matches = np.bincount(match_names(graph.names, seeds.names)[1], None, len(seeds.names))
    is_matched = graph.world.allreduce_sum(local_matches) > 0
    return select_matched_seeds(seeds, is_matched, "vertex of the graph", counts)


def select_matched_seeds(
    seeds: Lexicon, is_matched: np.ndarray, item_kind: str, counts: bool = False
) -> Lexicon:
    """Do as `match_seeds`, where `is_matched` says which seeds name an `item_kind`."""
    if not np.all((seeds.scores.data >= 0) & (seeds.scores.data < np.inf)):
        raise InputError("a seed's score is negative, infinite or NaN")
    unmatched = np.flatnonzero(~is_matched)
    examples = ", ".join(map(repr, take_rows(seeds.names, unmatched[:_EXAMPLE_COUNT]).to_pylist()))
    if not is_matched.any():
        hint = f" (they have names like {examples})" if examples else ""
        raise InputError(f"none of the {len(is_matched):,} seeds names a {item_kind}{hint}")
    if count := len(unmatched):
        subject = "1 seed names" if count == 1 else f"{count:,} seeds name"
        log.warning(f"{subject} no {item_kind}: %s%s", examples, ", ..." * (count > _EXAMPLE_COUNT))

    seeds = seeds.select_rows(np.flatnonzero(is_matched & (seeds.scores.sum(axis=1) > 0)))
    if not len(seeds.names):
        raise InputError(f"every seed that names a {item_kind} has a score of 0")
    used = np.flatnonzero(seeds.scores.sum(axis=0))
    scores = seeds.scores[:, used].astype(np.float64)
    scores.sum_duplicates()
    scores.eliminate_zeros()
    labels = tuple(seeds.labels[y] for y in used)
    return Lexicon(seeds.names, labels, scores if counts else normalise_rows(scores))


def match_prior(chunks: Iterable[Lexicon], graph: LocalGraph, labels: Sequence[str]) -> csr_array:
    """Return the normalised prior, with a row for each owned vertex and a column for each label."""
    rows, matrices = [np.empty(0, np.int64)], [csr_array((0, len(labels)), dtype=np.float32)]
    for chunk in chunks:
        columns = find_label_indices(chunk.labels, labels)
        if len(unknown := np.flatnonzero((chunk.scores.sum(axis=0) != 0) & (columns < 0))):
            examples = ", ".join(repr(chunk.labels[y]) for y in unknown[:5])
            raise InputError(
                f"the prior has labels that no seed has: {examples}{', ...' * (len(unknown) > 5)}. "
                "Rename or remove them, or add a seed for each"
            )
        owned_rows, chunk_rows = match_names(graph.names, chunk.names)
        scores = normalise_rows(chunk.scores[chunk_rows]).astype(np.float32)
        scores.eliminate_zeros()
        matrices.append(build_csr(scores.indptr, columns[scores.indices], scores.data, len(labels)))
        rows.append(owned_rows)
    prior = scatter_rows(vstack(matrices, format="csr"), np.concatenate(rows), graph.owned_count)
    if not graph.world.allreduce_sum(np.array([prior.nnz]))[0]:
        raise InputError("the prior names no vertex of the graph")
    prior.sort_indices()
    return prior
