"""Export a result file or a graph file as a table, a chunk at a time."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa

from lexprop.core.arrow import from_numpy, take_rows
from lexprop.core.lexicon import Lexicon
from lexprop.core.result import (
    Cut,
    LexiconCounts,
    count_entries,
    prune_result,
    select_disagreeing_seeds,
)
from lexprop.core.sparse import iter_stored_row_ranges
from lexprop.formats.atomic import StrPath
from lexprop.formats.edge_file import write_edges
from lexprop.formats.graph_file import GraphFile
from lexprop.formats.lexicon_table import write_lexicon
from lexprop.formats.result_file import iter_result_chunks, read_cut
from lexprop.formats.tables.writing import check_table_output
from lexprop.parallel.world import World
from lexprop.progress import log, report_progress


def export_lexicon(
    result: StrPath, output: StrPath, cut: Cut | None = None, world: World | None = None
) -> LexiconCounts:
    """Write the lexicon of a result file as a table, in bounded memory.

    Parameters
    ----------
    result
        The result file.
    output
        The table, as for `write_lexicon`.
    cut
        Which entries to keep. By default, the cut that is stored in `result`.
    world
        The threads that format text. The call is not collective.

    Returns
    -------
    LexiconCounts
        The numbers of `entries`, and of `unreached`, `zeroed` and `disagreeing` vertices.

    Raises
    ------
    InputError
        If `result` is not a valid result file, or `output` cannot be written as a table.
    """
    check_table_output(output, result)
    cut, chunk_counts = cut or read_cut(result), []

    def iter_lexicons() -> Iterator[Lexicon]:
        with report_progress("vertices exported") as advance:
            for chunk in iter_result_chunks(result):
                chunk_counts.append(count_entries(chunk, cut))
                yield prune_result(chunk, cut)
                advance(len(chunk.names))

    write_lexicon(output, iter_lexicons(), world)
    return LexiconCounts(*map(sum, zip(*chunk_counts, strict=True)))


def export_disagreements(
    result: StrPath, output: StrPath, cut: Cut, world: World | None = None
) -> None:
    """Write the seeds that the model disagrees with, and the labels that it would give them."""
    check_table_output(output, result)
    seed_cut = Cut(top=cut.top, raw=cut.raw, threshold=0.0 if cut.raw else Cut.threshold)
    chunks = map(select_disagreeing_seeds, iter_result_chunks(result))
    write_lexicon(output, (prune_result(chunk, seed_cut) for chunk in chunks), world)


def export_edges(graph: StrPath, output: StrPath) -> int:
    """Write each edge of a graph file once, as a table. All names are held in memory.

    Parameters
    ----------
    graph
        The graph file.
    output
        A `.tsv` or `.csv` file, either with `.gz`, or a `.parquet` file.

    Returns
    -------
    int
        The number of edges.

    Raises
    ------
    InputError
        If `graph` is not a valid graph file, or `output` cannot be written as a table.
    """
    check_table_output(output, graph)
    with GraphFile(graph) as file:
        write_edges(output, _iter_edge_batches(file))
        return file.edge_count


def _iter_edge_batches(graph: GraphFile) -> Iterator[pa.RecordBatch]:
    names, isolated_count = graph.get_names(0, graph.vertex_count), 0
    with report_progress("edges exported", graph.edge_count) as advance:
        for rows in iter_stored_row_ranges(graph.indptr, graph.vertex_count):
            indptr, targets, weights = graph.get_rows(rows.start, rows.stop)
            sources = np.repeat(np.arange(rows.start, rows.stop), degrees := np.diff(indptr))
            is_upper = sources < targets
            columns = [take_rows(names, ids[is_upper]) for ids in (sources, targets)]
            yield pa.record_batch([*columns, from_numpy(weights[is_upper])], ["a", "b", "weight"])
            isolated_count += int(np.count_nonzero(degrees == 0))
            advance(np.count_nonzero(is_upper))
    if isolated_count:
        log.warning("vertices with no edge, and so with no row: %s", f"{isolated_count:,}")
