"""Count a lexicon's entries and hits at each threshold."""

import numpy as np

from lexprop_kernels.jit import kernel


@kernel
def count_hits(
    indptr: np.ndarray,
    labels: np.ndarray,
    scores: np.ndarray,
    rows: np.ndarray,
    gold_indptr: np.ndarray,
    gold_labels: np.ndarray,
    gold_rows: np.ndarray,
    label_map: np.ndarray,
    entries_by_score: np.ndarray,
    hits_by_score: np.ndarray,
    hits_by_rank: np.ndarray,
    first_hit_ranks: np.ndarray,
    argmax: np.ndarray,
) -> None:
    """Add the entries of each pair of `rows` and `gold_rows` to the three histograms.

    Score bins descend from 1, and ranks start at 1. `label_map` maps a label to its gold index.
    Each pair gets the rank of its first hit, or 0, and its argmax.
    """
    last_bin = len(entries_by_score) - 1
    for pair in range(len(rows)):
        start, stop = indptr[rows[pair]], indptr[rows[pair] + 1]
        total, maximum, first = 0.0, 0.0, 0
        for e in range(start, stop):
            total += scores[e]
        for e in range(start, stop):
            if scores[e] > 0:
                hit = False
                for g in range(gold_indptr[gold_rows[pair]], gold_indptr[gold_rows[pair] + 1]):
                    hit |= gold_labels[g] == label_map[labels[e]]
                scaled_score = last_bin * scores[e] / total
                score_bin = last_bin - int(scaled_score) if scaled_score < last_bin else 0
                entries_by_score[score_bin] += 1
                hits_by_score[score_bin] += hit
                if scores[e] > maximum:
                    maximum, argmax[pair] = scores[e], labels[e]
                if hit:
                    rank = 1
                    for other in range(start, stop):
                        rank += (
                            scores[other] >= scores[e] if other < e else scores[other] > scores[e]
                        )
                    hits_by_rank[rank] += 1
                    first = min(first, rank) if first else rank
        first_hit_ranks[pair] = first
