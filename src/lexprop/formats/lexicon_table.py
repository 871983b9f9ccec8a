"""Seeds, gold labels and lexicons as tables: `vertex`, `label` and `score`."""

from collections.abc import Iterable, Iterator
from functools import partial

import numpy as np
import pyarrow as pa

from lexprop.core.arrow import from_numpy, from_strings, take_rows, to_numpy, to_utf8
from lexprop.core.lexicon import Lexicon
from lexprop.core.sparse import build_csr, get_csr_arrays
from lexprop.errors import InputError
from lexprop.formats.atomic import StrPath
from lexprop.formats.tables.layout import own_names, read_triples
from lexprop.formats.tables.writing import TextOutput, is_parquet, open_text_output, write_table
from lexprop.parallel.threads import map_with_prefetch
from lexprop.parallel.world import World
from lexprop.progress import log
from lexprop_kernels.lexicon.printing import MAX_NUMBER_BYTES, print_rows, sort_rows_descending

HEADINGS = (
    "vertex node word trigram token term item form name lemma nodeid id",
    "label tag class category pos upos xpos frame",
    "score weight probability prob confidence count frequency freq value p",
)
_HEADER = own_names(HEADINGS)
_TASKS_PER_CHUNK = 16  # which threads format while the next chunk is produced


def iter_table_chunks(path: StrPath) -> Iterator[Lexicon]:
    """Yield a lexicon for each batch of rows. Names and entries may repeat until merged."""
    row_count, zero_count, score_sum = 0, 0, 0.0
    for batch in read_triples(path, HEADINGS):
        scores = to_numpy(batch.column(2))
        with np.errstate(over="ignore"):
            score_sum += scores.sum()
        if score_sum == np.inf:
            raise InputError.at(path, None, "the scores are too large to add up")
        row_count += len(batch)
        if not scores.all():
            batch = take_rows(batch, np.flatnonzero(scores))
            zero_count += len(scores) - len(batch)
        if len(batch):
            yield _convert_to_lexicon(*batch.columns)
    if row_count == 0:  # not an error, since pruning can leave a lexicon empty
        log.warning("%s: the table has a header, but no rows", path)
    elif zero_count == row_count:
        raise InputError.at(path, None, "every score is 0")
    elif zero_count:
        counts = f"{zero_count:,} of {row_count:,}"
        log.warning("%s: rows with a score of 0 give no label: %s", path, counts)


def _convert_to_lexicon(vertices: pa.Array, labels: pa.Array, scores: pa.Array) -> Lexicon:
    """Group adjacent rows with equal vertices, which is cheaper than hashing each name."""
    import pyarrow.compute as pc

    changes = to_numpy(pc.indices_nonzero(pc.not_equal(vertices[1:], vertices[:-1])))
    indptr = np.r_[0, changes.astype(np.int64) + 1, len(vertices)]
    encoded = labels.dictionary_encode()
    data = to_numpy(scores).copy()  # a view would keep the text alive
    rows = build_csr(indptr, to_numpy(encoded.indices), data, len(encoded.dictionary))
    return Lexicon(take_rows(vertices, indptr[:-1]), tuple(encoded.dictionary.to_pylist()), rows)


def write_lexicon(
    path: StrPath, lexicon: Lexicon | Iterable[Lexicon], world: World | None = None
) -> None:
    """Write a lexicon as a table, with each vertex's best label first.

    Parameters
    ----------
    path
        A `.tsv` or `.csv` file, either with `.gz`, or a `.parquet` file. It is replaced atomically.
    lexicon
        A lexicon, or its consecutive chunks. Scores of 0 are omitted.
    world
        The threads that format text. The call is not collective.

    Raises
    ------
    InputError
        If a score is negative or not finite, or the format cannot represent a name.
    """
    lexicons = [lexicon] if isinstance(lexicon, Lexicon) else lexicon
    divisor = 1 if is_parquet(path) else _TASKS_PER_CHUNK
    chunks = (chunk for source in lexicons for chunk in source.iter_chunks(divisor))
    if is_parquet(path):
        write_table(path, _HEADER, map(_convert_to_batch, chunks))
        return
    with open_text_output(path, _HEADER) as output:
        format_lines, thread_count = partial(_format_lines, output), (world or World()).threads
        output.file.writelines(map_with_prefetch(format_lines, chunks, thread_count, divisor))


def _sort_entries(lexicon: Lexicon) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    indptr, indices, scores = get_csr_arrays(lexicon.scores)
    if not 0 <= scores.min(initial=0) <= scores.max(initial=0) < np.inf:
        raise InputError("a lexicon cannot have a negative, infinite or NaN score")
    sort_rows_descending(*(csr := (indptr, indices.copy(), scores.copy())))
    return csr


def _convert_to_batch(lexicon: Lexicon) -> pa.RecordBatch:
    indptr, indices, scores = _sort_entries(lexicon)
    is_positive = scores > 0
    rows = np.repeat(np.arange(len(indptr) - 1), np.diff(indptr))
    names = take_rows(lexicon.names, rows[is_positive])
    labels = take_rows(from_strings(lexicon.labels), indices[is_positive])
    return pa.record_batch([names, labels, from_numpy(scores[is_positive])], names=_HEADER)


def _format_lines(output: TextOutput, lexicon: Lexicon) -> np.ndarray:
    indptr, indices, scores = _sort_entries(lexicon)
    names = to_utf8(output.escape_cells(lexicon.names))
    labels = to_utf8(output.escape_cells(from_strings(lexicon.labels)))
    max_suffix_bytes = np.diff(labels[0]).max(initial=0) + MAX_NUMBER_BYTES + 3
    text = np.empty(np.diff(indptr) @ (np.diff(names[0]) + max_suffix_bytes), np.uint8)
    return text[: print_rows(indptr, indices, scores, *names, *labels, ord(output.delimiter), text)]
