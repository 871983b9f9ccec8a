"""Pruning and counting, against dense reference implementations."""

import numpy as np
import pytest
from scipy.sparse import csr_array

from lexprop.core.arrow import from_strings
from lexprop.core.result import (
    Cut,
    LexiconCounts,
    Result,
    count_entries,
    prune_result,
    select_disagreeing_seeds,
)
from lexprop.errors import InputError

pytestmark = pytest.mark.usefixtures("small_lexicon_chunks")
CUTS = [
    Cut(),
    Cut(top=1),
    Cut(top=3, threshold=0),
    Cut(top=99, threshold=0.3),
    Cut(min_mass=0.5, min_score=0.45),
    Cut(raw=True),
    Cut(raw=True, top=2, threshold=0.2, min_mass=0.3),
]


@pytest.fixture
def result():
    rng, vertex_count, labels = np.random.default_rng(0), 200, tuple("ABCDEF")
    shape = vertex_count, len(labels)
    measures = rng.choice([0, 0, 0, 1e-8, 0.125, 0.25, 0.7], shape).astype(np.float32)
    measures[rng.random(vertex_count) < 0.1] = 0
    seeds = rng.choice([0.0, 0, 1, 3], shape) * (rng.random((vertex_count, 1)) < 0.3)
    reached = seeds.any(axis=1) | (rng.random(vertex_count) < 0.8)
    names = from_strings(f"v{i}" for i in range(vertex_count))
    return Result(names, labels, csr_array(measures), csr_array(seeds), reached)


def prune_row(measure, seed, is_reached, cut):
    if seed.any() and not cut.raw:
        return seed / seed.sum()
    mass, kept = measure.sum(), np.zeros(len(measure))
    if mass > 0 and mass >= cut.min_mass and (is_reached or cut.raw):
        for y in sorted(range(len(measure)), key=lambda y: -measure[y])[: cut.top]:
            score = measure[y] / mass
            if (measure[y] if cut.raw else score) >= cut.threshold and score >= cut.min_score:
                kept[y] = measure[y]
    return kept if cut.raw or not kept.any() else kept / kept.sum()


def prune_dense(result, cut):
    arrays = result.measures.toarray().astype(float), result.seeds.toarray(), result.reached
    return np.array([prune_row(*row, cut) for row in zip(*arrays, strict=True)])


def find_disagreeing_rows(result):
    measures, seeds = result.measures.toarray(), result.seeds.toarray()
    is_maximum = [values == values.max(axis=1, keepdims=True) for values in (measures, seeds)]
    return np.flatnonzero(seeds.any(axis=1) & ~(is_maximum[0] & is_maximum[1]).any(axis=1))


@pytest.mark.parametrize("cut", CUTS)
def test_prune_result_matches_reference(result, cut):
    scores, expected = prune_result(result, cut).scores, prune_dense(result, cut)
    np.testing.assert_allclose(scores.toarray(), expected, rtol=1e-12)
    assert scores.nnz == np.count_nonzero(expected)


@pytest.mark.parametrize("cut", CUTS)
def test_count_entries_matches_reference(result, cut):
    masses, is_seed = result.measures.toarray().sum(1, float), result.seeds.toarray().any(axis=1)
    is_zeroed = result.reached & ~is_seed & ((masses == 0) | (masses < cut.min_mass))
    entry_count = np.count_nonzero(prune_dense(result, cut))
    expected = entry_count, sum(~result.reached), sum(is_zeroed), len(find_disagreeing_rows(result))
    assert min(expected) > 0
    assert count_entries(result, cut) == LexiconCounts(*expected)


def test_select_disagreeing_seeds_matches_reference(result):
    expected = [f"v{i}" for i in find_disagreeing_rows(result)]
    assert select_disagreeing_seeds(result).names.to_pylist() == expected


@pytest.mark.parametrize("options", [{"top": 0}, {"threshold": -1}, {"min_mass": float("nan")}])
def test_cut_out_of_range_raises(options):
    with pytest.raises(InputError):
        Cut(**options)
