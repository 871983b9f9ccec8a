"""Shared input files. Each is created once in the work directory; `--quick` makes them tiny."""

import gzip
import sys
from itertools import accumulate, takewhile

import numpy as np
from harness import ROOT, run_command, run_lexprop
from scipy.sparse import csr_array
from topologies import TOPOLOGIES

from lexprop import Lexicon, write_graph, write_lexicon
from lexprop.core.arrow import from_numpy, take_rows
from lexprop.formats.graph_file import GraphFile
from lexprop.graph.edges import from_edges
from lexprop.graph.order import reorder

EXAMPLE_DIRECTORY = ROOT / "data"
MU, LAMBDA = 0.5, 1e-4
FIXED_OPTIONS = "--mu", MU, "--lambda", LAMBDA
QUICK_TOKEN_COUNT = 4000


def run_reference_scorer(args, *arguments):
    """Run the external script that makes splits, scores them and runs baseline classifiers."""
    return run_command(sys.executable, "-B", args.tools / "yardsticks.py", *arguments)


def prepare_corpus(args, name, token_count=None):
    """Return the path of Brown or of a treebank, truncated to sentences within `token_count`."""
    source = args.data / ("brown" if name == "brown" else "ud") / f"{name}.conllu.gz"
    token_count = token_count or (QUICK_TOKEN_COUNT if args.quick else None)
    if token_count is None:
        return source
    path = args.work / f"{name}-{token_count}.conllu"
    if not path.exists():
        sentences = gzip.decompress(source.read_bytes()).decode().split("\n\n")
        totals = accumulate(sentence.count("\n") + 1 for sentence in sentences)
        sentence_count = len(list(takewhile(lambda total: total <= token_count, totals)))
        path.write_text("\n\n".join(sentences[:sentence_count]) + "\n\n", "utf-8")
    return path


def prepare_lexicon_split(args, name, seed_count, token_count=None):
    """Return a directory with `text.conllu`, and its types as `seeds.tsv` and `gold.tsv`."""
    directory = args.work / f"{name}-{token_count or 'all'}-{seed_count}"
    if not (directory / "text.conllu").exists():
        seed_count = min(seed_count, QUICK_TOKEN_COUNT // 20) if args.quick else seed_count
        corpus = prepare_corpus(args, name, token_count)
        run_reference_scorer(args, "lexicon-split", corpus, directory, "--seeds", seed_count)
    return directory


def prepare_tagger_split(args, language, sample=0):
    """Return a directory with 100 `labelled` sentences, and the rest as `unlabelled` and `gold`."""
    directory = args.work / f"tagger-{language}-{sample}"
    if not (directory / "gold.conllu").exists():
        corpus = prepare_corpus(args, language)
        run_reference_scorer(args, "tagger-split", corpus, directory, "--sample", sample)
    return directory


def prepare_trigram_graph(args, name, features="default", token_count=None):
    path = args.work / f"{name}-{token_count or 'all'}-{features}.h5"
    if not path.exists():
        corpus = prepare_corpus(args, name, token_count)
        run_lexprop("graph", "trigrams", corpus, "--features", features, "-o", path)
    return path


def prepare_english_problem(args, seed_count=3000, token_count=None):
    """Return the paths of the paper's English graph and of its seeds."""
    seeds = prepare_lexicon_split(args, "en", seed_count, token_count) / "seeds.tsv"
    return prepare_trigram_graph(args, "en", "paper", token_count), seeds


def prepare_edge_table(graph_path):
    path = graph_path.with_suffix(".tsv")
    if not path.exists():
        run_lexprop("export", graph_path, "-o", path)
    return path


def write_unnamed_graph(path, vertex_count, sources, targets, weights):
    """Write a graph whose vertices are named by their indices."""
    names = from_numpy(np.arange(vertex_count)).cast("large_string")
    write_graph(path, reorder(from_edges(names, sources, targets, weights)))


def write_random_seeds(graph_path, seed_count, label_count):
    """Write seeds at random vertices, with every label equally often, and return their path."""
    with GraphFile(graph_path) as file:
        rows = np.random.default_rng(0).choice(file.vertex_count, seed_count, replace=False)
        names = take_rows(file.get_names(0, file.vertex_count), rows)
    indices = np.arange(seed_count)
    scores = csr_array((np.ones(seed_count), (indices, indices % label_count)))
    path = graph_path.with_name(f"{graph_path.stem}-{label_count}-labels.tsv")
    write_lexicon(path, Lexicon(names, tuple(f"y{y}" for y in range(label_count)), scores))
    return path


def prepare_synthetic_problem(args, topology, label_count, vertex_count, seed_count):
    """Return the paths of one of `TOPOLOGIES`, with random weights, and of its seeds."""
    path = args.work / f"{topology}-{vertex_count}.h5"
    if not path.exists():
        sources, targets = TOPOLOGIES[topology](vertex_count)
        weights = np.random.default_rng(1).uniform(0.5, 1.5, len(sources))
        write_unnamed_graph(path, vertex_count, sources, targets, weights)
    return path, write_random_seeds(path, seed_count, label_count)


def generate_vectors(distribution, count, dimension=64):
    rng = np.random.default_rng(7)
    vectors = rng.standard_normal((count, dimension), np.float32)
    if distribution == "decaying":  # the spectrum of typical embeddings
        vectors /= np.arange(1, dimension + 1, dtype=np.float32) ** 0.75
    elif distribution != "gaussian":
        centres = rng.standard_normal((count // 1000 + 1, dimension), np.float32)
        vectors *= {"clusters": 0.5, "tight clusters": 0.01}[distribution]
        vectors += centres[rng.integers(len(centres), size=count)]
    return vectors


def get_framenet_paths(args):
    """Return the directory of FrameNet, Lin's thesaurus and WordNet, and the test documents."""
    if args.quick:
        return EXAMPLE_DIRECTORY / "framenet", EXAMPLE_DIRECTORY / "framenet/test_docs.txt"
    return args.corpora, args.data / "framenet/test_files.txt"
