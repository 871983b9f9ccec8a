import shutil
from pathlib import Path

import pytest

from lexprop import Corpora, Cut, FrameIdentifier, Settings, frame_counts, propagate, target_graph
from lexprop.core.result import prune_result


@pytest.fixture(scope="session")
def example():
    return Path(__file__).parents[2] / "data" / "framenet"


@pytest.fixture
def example_copy(example, tmp_path):
    return shutil.copytree(example, tmp_path / "corpora")


@pytest.fixture(scope="session")
def corpora_arguments(example):
    return example, "--test-docs", example / "test_docs.txt"


@pytest.fixture(scope="session")
def corpora(example):
    return Corpora(example, example / "test_docs.txt")


@pytest.fixture(scope="session")
def result(corpora):
    seeds = frame_counts(corpora.training)
    graph = target_graph(corpora, seeds)
    return propagate(graph, seeds, Settings("ujsf-l12", 0.003, 0.01)).result()


@pytest.fixture(scope="session")
def identifier(corpora, result):
    return FrameIdentifier.train(corpora, prune_result(result, Cut(top=2)))
