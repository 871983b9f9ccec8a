"""Large problems, made of copies of Brown: ten times the vertices, four ranks and many labels."""

import numpy as np
from harness import run_lexprop
from inputs import FIXED_OPTIONS, prepare_trigram_graph, write_random_seeds, write_unnamed_graph
from pages import format_ratio, write_table
from scipy.sparse import triu
from speed.sweeps import time_sweep

import lexprop as lp
from lexprop.formats.graph_file import GraphFile, read_graph
from lexprop.objective.models import PENALISED_MODELS


def scale_count(args, count):
    return count // 200 if args.quick else count


def prepare_tiled_graph(args, vertex_count, rewired_fraction):
    """Tile Brown's graph up to `vertex_count`, and rewire a fraction of edges between copies."""
    path = args.work / f"tiled-{vertex_count}-{rewired_fraction}.h5"
    if not path.exists():
        brown = read_graph(prepare_trigram_graph(args, "brown", "paper"))
        tile_size, copy_count = brown.vertex_count, -(-vertex_count // brown.vertex_count)
        edges, rng = triu(lp.graph_to_matrix(brown), format="coo"), np.random.default_rng(0)
        copies = np.repeat(np.arange(copy_count, dtype=np.int32), edges.nnz)
        offsets = rng.integers(1, max(copy_count, 2), len(copies), np.int32)
        offsets *= rng.random(len(copies)) < rewired_fraction
        sources = np.tile(edges.row, copy_count) + tile_size * copies
        targets = np.tile(edges.col, copy_count) + tile_size * ((copies + offsets) % copy_count)
        in_range = (sources < vertex_count) & (targets < vertex_count)
        weights = np.tile(edges.data, copy_count)[in_range]
        write_unnamed_graph(path, vertex_count, sources[in_range], targets[in_range], weights)
    return path


def run_propagate(args, graph, seeds, *options, ranks=None):
    arguments = graph, seeds, "-o", args.work / "out.h5", *FIXED_OPTIONS, "--json", *options
    return run_lexprop("propagate", *arguments, ranks=ranks)


def measure_vertex_scaling(args):
    def measure_graph(path, seed_count):
        seeds = write_random_seeds(path, scale_count(args, seed_count), 45)
        with GraphFile(path) as graph:
            inputs = graph, lp.read_lexicon(seeds)
            sweep_ms = [1e3 * time_sweep(*inputs, model)[0] for model in ("ugf-l1", "ujsf-l12")]
        run = run_propagate(args, path, seeds)
        limit_mb = (path.stat().st_size + 16 * 45 * run.json["vertices"]) / 1e6 + 400
        return run.json["vertices"], *sweep_ms, run.seconds, run.peak_mb, limit_mb

    def iter_rows():
        original = measure_graph(prepare_trigram_graph(args, "brown", "paper"), 24_000)
        yield [f"{value:,.0f}" for value in original]
        tenfold = measure_graph(prepare_tiled_graph(args, 10 * original[0], 0.1), 240_000)
        yield [f"{value:,.0f}" for value in tenfold]
        yield [format_ratio(ratio) for ratio in np.divide(tenfold, original)]

    header = "vertices", "`ugf-l1` sweep, ms", "`ujsf-l12` sweep, ms", "`ugf-l1` command, s"
    header += "peak MB", "graph + 4 copies + 400 MB"
    write_table(args.docs, "copies", header, iter_rows())


def measure_rank_memory(args):
    def measure_row(name, rewired_fraction):
        path = prepare_tiled_graph(args, scale_count(args, 2_000_000), rewired_fraction)
        seeds = write_random_seeds(path, scale_count(args, 50_000), 64)
        serial, parallel = (run_propagate(args, path, seeds, ranks=n).peak_mb for n in (1, 4))
        return name, f"{serial:,.0f}", f"{parallel:,.0f}", f"{parallel / serial:.2f}"

    header = "edges rewired", "peak MB, 1 rank", "largest of 4", "ratio"
    rows = map(measure_row, ("none", "a tenth"), (0, 0.1), strict=True)
    write_table(args.docs, "ranks", header, rows)


def measure_label_memory(args):
    def measure_row(name, models, *counts):
        vertex_count, seed_count, label_count = (scale_count(args, count) for count in counts)
        path = prepare_tiled_graph(args, vertex_count, 0)
        seeds = write_random_seeds(path, seed_count, label_count)
        options = "--memory", "2G", "--max-iter", 10, "--model"
        peaks = [run_propagate(args, path, seeds, *options, model).peak_mb for model in models]
        peak_range = " to ".join(dict.fromkeys(f"{peak:,.0f}" for peak in (min(peaks), max(peaks))))
        return f"{vertex_count:,} × {label_count:,}", name, peak_range

    cases = [
        ("each of the ten", ["ugf-l1"] if args.quick else PENALISED_MODELS, 64_000, 9000, 877),
        ("`ugf-l1`", ["ugf-l1"], 200_000, 20_000, 5000),
    ]
    header = "vertices × labels", "models", "peak MB"
    write_table(args.docs, "labels", header, (measure_row(*case) for case in cases))
