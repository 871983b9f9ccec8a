"""Reading and writing tables, against pandas with SciPy; and a large table under a memory limit."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from comparison import pandas_tables
from harness import run_lexprop, time_call
from inputs import prepare_edge_table, prepare_trigram_graph
from pages import format_ratio, write_table
from scipy.sparse import csr_array
from targets import record_ratios

from lexprop import Lexicon, read_lexicon, write_lexicon
from lexprop.formats.edge_file import write_edges
from lexprop.graph.edges import read_edges

ROW_COUNT, BATCH_SIZE, REPEAT_COUNT = 1_200_000, 1_000_000, 3
LABEL_COUNT, ENTRIES_PER_VERTEX = 45, 8


def generate_names(vertex_count):
    """Return names that are as long as trigrams."""
    ids = pa.array(np.random.default_rng(0).permutation(vertex_count)).cast(pa.string())
    return pc.binary_join_element_wise("of the word", ids, " ").cast(pa.large_string())


def iter_edge_batches(row_count):
    """Yield edges between nearby vertices, sorted by source."""
    rng, names = np.random.default_rng(0), generate_names(row_count // 7)
    for start in range(0, row_count, BATCH_SIZE):
        size = min(BATCH_SIZE, row_count - start)
        sources = np.arange(start, start + size) * len(names) // row_count
        offsets = np.minimum(rng.geometric(0.001, size), len(names) - 1)
        targets = (sources + offsets) % len(names)
        columns = [names.take(sources), names.take(targets), rng.random(size).round(6) + 1]
        yield pa.record_batch(columns, names=["source", "target", "weight"])


def time_interleaved(*functions):
    """Return each function's median seconds over interleaved runs, after a warm-up round."""
    rounds = [[time_call(function)[0] for function in functions] for _ in range(1 + REPEAT_COUNT)]
    return np.median(rounds[1:], axis=0)


def format_times(pandas_seconds, *lexprop_seconds):
    cells = (f"{time:.2f} s, {format_ratio(pandas_seconds / time)}" for time in lexprop_seconds)
    return f"{pandas_seconds:.2f} s", *cells


def iter_reading_rows(args, edges):
    ordered, shuffled = args.work / "ordered.tsv", args.work / "shuffled.tsv"
    write_edges(ordered, edges.to_batches())
    write_edges(shuffled, edges.take(np.random.default_rng(0).permutation(len(edges))).to_batches())
    english, speedups = prepare_edge_table(prepare_trigram_graph(args, "en", "paper")), []

    def measure_row(name, path):
        if (edge_count := read_edges(path, "none").edge_count) != pandas_tables.count_edges(path):
            raise RuntimeError(f"lexprop and pandas read different graphs from {path}")
        seconds = time_interleaved(
            lambda: pandas_tables.read_graph(path),
            lambda: read_edges(path, "none"),
            lambda: read_edges(path),
        )
        speedups.append(seconds[0] / seconds[2])
        return name, f"{edge_count:,}", *format_times(*seconds)

    yield measure_row("by source", ordered)
    yield measure_row("the same, shuffled", shuffled)
    yield measure_row("English, the paper's graph", english)
    record_ratios(args.docs, "edges", speedups)


def iter_writing_rows(args, edges):
    names = generate_names(len(edges) // ENTRIES_PER_VERTEX)
    labels = tuple(f"T{y}" for y in range(LABEL_COUNT))
    rows = np.repeat(np.arange(len(names)), ENTRIES_PER_VERTEX)
    columns = (rows + 5 * np.arange(len(rows))) % LABEL_COUNT
    scores = np.random.default_rng(0).dirichlet([0.5] * ENTRIES_PER_VERTEX, len(names)).ravel()
    lexicon = Lexicon(names, labels, csr_array((scores, (rows, columns))))
    entries = {"vertex": names.take(rows).to_pandas(), "label": np.take(labels, columns)}
    lexicon_frame, edge_frame = pd.DataFrame(entries | {"score": scores}), edges.to_pandas()
    path, pandas_path = args.work / "lexprop.tsv", args.work / "pandas.tsv"

    batches = edges.to_batches(1 << 18)
    seconds = time_interleaved(
        lambda: pandas_tables.write_frame(pandas_path, edge_frame),
        lambda: write_edges(path, batches),
    )
    yield "write edges", *format_times(*seconds)
    seconds = time_interleaved(
        lambda: pandas_tables.write_frame(pandas_path, lexicon_frame),
        lambda: write_lexicon(path, lexicon),
    )
    yield "write a lexicon", *format_times(*seconds)
    record_ratios(args.docs, "lexicon", [seconds[0] / seconds[1]])
    seconds = time_interleaved(lambda: pandas_tables.read_lexicon(path), lambda: read_lexicon(path))
    yield "read a lexicon into a matrix", *format_times(*seconds)


def compare_with_pandas(args):
    edges = pa.Table.from_batches(iter_edge_batches(8000 if args.quick else ROW_COUNT))
    header = "an edge table into a graph", "edges", "pandas and SciPy"
    header += "lexprop, `--order none`", "with ordering"
    write_table(args.docs, "reading", header, iter_reading_rows(args, edges))
    header = f"{len(edges):,} rows of TSV", "pandas", "lexprop"
    write_table(args.docs, "writing", header, iter_writing_rows(args, edges))


def measure_memory_limit(args):
    table, row_count = args.work / "large.tsv", 8000 if args.quick else 13_000_000
    write_edges(table, iter_edge_batches(row_count))
    command = "graph", "edges", table, "-o", args.work / "out.h5"
    cases = {"in memory": (), "`--memory 512M`": ("--memory", "512M")}
    rows = ([name, f"{run_lexprop(*command, *cases[name]).peak_mb:,.0f}"] for name in cases)
    size = f"{row_count:,} rows, {table.stat().st_size / 1e6:,.0f} MB"
    write_table(args.docs, "large-table", [size, "peak MB of `graph edges`"], rows)
