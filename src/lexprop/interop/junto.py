"""Run Junto's `key = value` configurations on its files, and write its output."""

import math
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from scipy.sparse import triu

from lexprop.core.arrow import take_rows
from lexprop.core.graph import Graph
from lexprop.core.lexicon import Lexicon
from lexprop.core.metrics import Scores, evaluate
from lexprop.core.result import Cut, LabelScoreMap, Result, prune_result
from lexprop.errors import InputError
from lexprop.formats.atomic import StrPath, check_writable, replace_atomically
from lexprop.formats.edge_file import iter_edge_batches
from lexprop.formats.lexicon_file import read_lexicon
from lexprop.formats.lexicon_table import HEADINGS
from lexprop.formats.tables.layout import read_triples
from lexprop.formats.tables.text import TextFile
from lexprop.graph.edges import encode_edge_batches, from_edges
from lexprop.graph.order import reorder
from lexprop.interop.conversion import graph_to_matrix
from lexprop.parallel.world import World
from lexprop.progress import log
from lexprop.propagation.propagate import propagate
from lexprop.propagation.settings import NON_NEGATIVE, POSITIVE, Domain, Settings
from lexprop.propagation.solution import Solution

type Config = dict[str, Any]


def _parse_number(domain: Domain, number_type: type, text: str) -> Any:
    with suppress(ValueError):
        if domain.contains(number := number_type(text)):
            return number
    raise ValueError(domain.description)


def _parse_choice(choices: tuple[str, ...], text: str) -> str:
    if text.lower() not in choices:
        raise ValueError(" or ".join(choices))
    return text.lower()


def _parse_boolean(text: str) -> bool:
    return _parse_choice(("true", "false"), text) == "true"


def _parse_paths(text: str) -> list[str]:
    return [path.strip() for path in text.split(",") if path.strip()]


_parse_positive = partial(_parse_number, POSITIVE, float)
_parse_non_negative = partial(_parse_number, NON_NEGATIVE, float)
_parse_count = partial(_parse_number, Domain("an integer above 0", POSITIVE.contains), int)
_parse_degree = partial(_parse_number, Domain("an integer, 0 or more", NON_NEGATIVE.contains), int)

# Each key's parser, whose ValueError says what was expected, and Junto's default.
_KEYS: dict[str, tuple[Callable[[str], Any], Any]] = {
    "graph_file": (_parse_paths, ()),
    "seed_file": (_parse_paths, ()),
    "test_file": (str, None),
    "gold_labels_file": (str, None),
    "output_file": (str, None),
    "output_base": (str, None),
    "data_format": (partial(_parse_choice, ("edge_factored",)), "edge_factored"),
    "algo": (partial(_parse_choice, ("adsorption", "mad", "lp_zgl")), "adsorption"),
    "mu1": (_parse_positive, 1.0),
    "mu2": (_parse_positive, 1.0),
    "mu3": (_parse_non_negative, 1.0),
    "beta": (_parse_positive, 2.0),
    "keep_top_k_labels": (_parse_count, None),
    "max_seeds_per_class": (_parse_count, None),
    "top_k_neighbors": (_parse_count, None),
    "prune_threshold": (_parse_degree, None),
    "set_gaussian_kernel_weights": (_parse_boolean, False),
    "gauss_sigma_factor": (_parse_non_negative, 0.0),
    "is_directed": (_parse_boolean, False),
}
# These control how Junto iterates and logs. lexprop iterates to convergence.
_IGNORED_KEYS = "iters", "verbose", "use_bipartite_optimization"


def run_junto(
    path: StrPath, overrides: Iterable[str] = (), world: World | None = None
) -> tuple[Solution, Scores | None]:
    """Run a Junto configuration, and write the output file that it names.

    Parameters
    ----------
    path
        The configuration. As in Junto, its paths are relative to the working directory.
    overrides
        Strings `key=value` that replace the file's values.
    world
        The ranks and threads.

    Returns
    -------
    tuple
        The `Solution`, and its `Scores` on the `test_file` or else None.

    Raises
    ------
    InputError
        If the configuration, or a file that it names, is invalid.
    """
    world = world or World()
    config = world.run_on_root(lambda: read_config(path, overrides))
    output, label_paths = config["output_file"], (config["gold_labels_file"], config["test_file"])
    if output:
        input_paths = path, *config["graph_file"], *config["seed_file"], *label_paths
        world.run_on_root(lambda: check_writable(output, *input_paths))
    gold, test = world.run_on_root(
        lambda: [read_lexicon(each) if each else Lexicon.from_dict({}) for each in label_paths]
    )
    graph = world.run_on_root(lambda: read_graph(config, world))
    seeds = world.run_on_root(lambda: read_seeds(config, graph))
    solution = propagate(graph, seeds, convert_to_settings(config), world=world)
    cut = Cut(top=config["keep_top_k_labels"], threshold=0.0, raw=True)

    def consume_estimates[Out](consume: Callable[[Iterator[Lexicon]], Out]) -> Out:
        def prune_chunks(results: Iterator[Result]) -> Out:
            return consume(prune_result(c, cut) for result in results for c in result.iter_chunks())

        return world.stream_to_root(solution.iter_chunks(), prune_chunks)

    if output:
        consume_estimates(lambda chunks: _write_output(output, chunks, seeds, gold, test))
    if not config["test_file"]:
        return solution, None
    return solution, consume_estimates(lambda chunks: evaluate(chunks, test))


def read_config(path: StrPath, overrides: Iterable[str] = ()) -> Config:
    """Return the value of every key. As in Junto, an empty value restores the default."""
    lines = [(f"{path}, line {n}", text) for n, text in TextFile(path, Path(path), False).lines()]
    config = {key: default for key, (_, default) in _KEYS.items()}
    for location, text in lines + [("the command line", text) for text in overrides]:
        if not (text := text.strip()) or text.startswith("#"):
            continue
        if not (match := re.fullmatch(r"(\w+)\s*=\s*(.*?)(\s+#.*)?", text)):
            raise InputError(f"{location}: expected key = value, not {text[:60]!r}")
        key, value = match[1].lower(), match[2]
        if key in _KEYS:
            parse, default = _KEYS[key]
            try:
                config[key] = parse(value) if value else default
            except ValueError as expected:
                raise InputError(f"{location}: {key} must be {expected}, not {value!r}") from None
        elif key not in _IGNORED_KEYS:
            log.warning("%s: the key %s is unknown, and is ignored", location, key)
    for key in ("graph_file", "seed_file"):
        if not config[key]:
            raise InputError.at(path, None, f"there is no {key}")
    if config["set_gaussian_kernel_weights"] and not config["gauss_sigma_factor"]:
        raise InputError.at(path, None, "Gaussian weights need a gauss_sigma_factor above 0")
    if config["output_base"] and not config["output_file"]:
        config["output_file"] = "{output_base}.mu2_{mu2}.mu3_{mu3}".format_map(config)
    return config


def convert_to_settings(config: Config) -> Settings:
    algorithm, mu1 = config["algo"], config["mu1"]
    if algorithm == "lp_zgl":
        return Settings("harmonic")
    mu = {"mad": config["mu2"], "adsorption": 1}[algorithm] / mu1
    return Settings(algorithm, mu, config["mu3"] / mu1, counts=True, beta=config["beta"])


def read_graph(config: Config, world: World) -> Graph:
    """Build the graph that Junto would build from `config`."""
    batches = [batch for path in config["graph_file"] for batch in iter_edge_batches(path)]
    names, sources, targets, weights = encode_edge_batches(batches)
    if config["is_directed"]:
        log.warning("graphs are undirected: an edge given both ways keeps its larger weight")
    else:
        sources, targets = np.minimum(sources, targets), np.maximum(sources, targets)
    # Of an edge's duplicates, Junto keeps the last.
    pairs = sources.astype(np.int64) * len(names) + targets
    last = len(pairs) - 1 - np.unique(pairs[::-1], return_index=True)[1]
    sources, targets, weights = sources[last], targets[last], weights[last]
    if config["set_gaussian_kernel_weights"]:  # the weights are squared distances
        sigma = config["gauss_sigma_factor"] * np.sqrt(weights).mean()
        weights = np.exp(-weights / (2 * sigma**2 or 1))
    graph = from_edges(names, sources, targets, weights, world)
    if k := config["top_k_neighbors"]:
        graph = _select_top_edges(graph, k, world)
    if threshold := config["prune_threshold"]:
        graph = _select_subgraph(graph, np.diff(graph.indptr) > threshold, world)
        if not graph.vertex_count:
            raise InputError(f"prune_threshold = {threshold} leaves no vertex")
    return reorder(graph, world=world)


def _select_top_edges(graph: Graph, k: int, world: World) -> Graph:
    sources = np.repeat(np.arange(graph.vertex_count), np.diff(graph.indptr))
    order = np.lexsort((-graph.weights, sources))
    kept = order[np.arange(len(order)) - graph.indptr[sources] < k]
    return from_edges(graph.names, sources[kept], graph.indices[kept], graph.weights[kept], world)


def _select_subgraph(graph: Graph, is_selected: np.ndarray, world: World) -> Graph:
    rows = np.flatnonzero(is_selected)
    edges = triu(graph_to_matrix(graph)[rows][:, rows], format="coo")
    return from_edges(take_rows(graph.names, rows), edges.row, edges.col, edges.data, world)


def read_seeds(config: Config, graph: Graph) -> Lexicon:
    """Keep the first score of each vertex and label, up to `max_seeds_per_class` for a label."""
    seeds: dict[str, LabelScoreMap] = {}
    max_count, seed_counts = config["max_seeds_per_class"], Counter[str]()
    vertices = set(graph.names.to_pylist() if max_count else ())
    for batch in (batch for path in config["seed_file"] for batch in read_triples(path, HEADINGS)):
        for vertex, label, score in zip(*batch.to_pydict().values(), strict=True):
            if score and seed_counts[label] != max_count and label not in seeds.get(vertex, ()):
                seeds.setdefault(vertex, {})[label] = score
                seed_counts[label] += vertex in vertices
    return Lexicon.from_dict(seeds)


def _write_output(path: StrPath, chunks: Iterable[Lexicon], *inputs: Lexicon) -> None:
    """Write the name; the gold, seed and estimated labels; is_tested; and the reciprocal rank."""
    seeds, gold, test = (lexicon.to_dict() for lexicon in inputs)
    with replace_atomically(path) as temporary, temporary.open("w", encoding="utf-8") as file:
        for chunk in chunks:
            estimates = chunk.to_dict()
            for name in chunk:
                seed, estimate = seeds.get(name, {}), estimates.get(name, {})
                correct = seed | test.get(name, {}) | gold.get(name, {})
                rank = next((i for i, y in enumerate(estimate, 1) if y in correct), math.inf)
                columns = correct, seed, estimate
                cells = (" ".join(f"{y} {s:.7g}" for y, s in row.items()) for row in columns)
                file.write("\t".join([name, *cells, str(name in test).lower(), f"{1 / rank}\n"]))
    log.info("wrote %s", path)
