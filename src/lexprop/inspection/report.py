"""One self-contained HTML page about a result. `page/` holds its template, style and script."""

import base64
import hashlib
from collections import Counter
from collections.abc import Iterator
from importlib.resources import files
from itertools import pairwise
from pathlib import Path
from typing import Any

import jinja2
import numpy as np

from lexprop.core.metrics import count_matches
from lexprop.core.result import (
    LabelScoreMap,
    Result,
    count_entries,
    get_vertex_status,
    prune_result,
    select_entries,
)
from lexprop.core.sparse import normalise_rows
from lexprop.formats import hdf5, result_file
from lexprop.formats.atomic import StrPath, check_writable, replace_atomically
from lexprop.formats.lexicon_file import iter_lexicon_chunks, read_lexicon
from lexprop.formatting import format_leading_scores, format_percent, format_value
from lexprop.inspection.charts import create_convergence_chart, create_precision_chart

_MIN_SCORES = 0.0, 0.001, 0.01, 0.1, 0.5
_MAX_BIN_COUNT = 10
_OUTCOME_KEYS = "vertices", "labels", "seeds", "objective", "gap", "iterations", "converged"


class LexiconStatistics:
    """Counts over a result's lexicon, and a fixed random sample, from one pass over its file."""

    def __init__(self, path: StrPath, sample_size: int) -> None:
        with hdf5.read_file(path, result_file.KIND) as file:
            self.vertex_count = hdf5.count_names(file, "names")
            self.labels = hdf5.read_names(file, "labels").to_pylist()
        self.cut, self.seed_count = result_file.read_cut(path), 0
        self.counts = Counter[str]()  # with the keys of `LexiconCounts.to_json`
        self.size_histogram = np.zeros(len(self.labels) + 1, np.int64)  # of labels per vertex
        self.lexicon_mass, self.seed_mass = np.zeros((2, len(self.labels)))  # of normalised rows
        # For each minimum score, the entries that reach it and the vertices that have any.
        self.retained_counts = {min_score: np.zeros(2, np.int64) for min_score in _MIN_SCORES}
        self.sample: list[tuple[str, str, LabelScoreMap]] = []  # name, status and entries
        sample_size = min(sample_size, self.vertex_count)
        rows = np.sort(np.random.default_rng(0).choice(self.vertex_count, sample_size, False))
        for chunk in result_file.iter_result_chunks(path):
            self._add_chunk(chunk, rows[(rows >= 0) & (rows < len(chunk.names))])
            rows -= len(chunk.names)

    def _add_chunk(self, chunk: Result, sample_rows: np.ndarray) -> None:
        scores = normalise_rows(prune_result(chunk, self.cut).scores)
        self.seed_count += int(chunk.is_seed.sum())
        self.counts.update(count_entries(chunk, self.cut).to_json())
        self.size_histogram += np.bincount(np.diff(scores.indptr), minlength=len(self.labels) + 1)
        self.lexicon_mass += scores.sum(axis=0)
        self.seed_mass += normalise_rows(chunk.seeds).sum(axis=0)
        for min_score, counts in self.retained_counts.items():
            indptr = np.r_[0, np.cumsum(scores.data >= min_score)][scores.indptr]
            counts += indptr[-1], np.count_nonzero(np.diff(indptr))
        entries = select_entries(chunk, sample_rows, self.cut)
        statuses = [get_vertex_status(chunk, row, self.cut) for row in sample_rows]
        self.sample += zip(entries, statuses, entries.values(), strict=True)

    def list_label_proportions(self) -> list[dict[str, Any]]:
        """Return each label's proportion of the lexicon's mass and of the seeds', largest first."""
        proportions = (mass / (mass.sum() or 1) for mass in (self.lexicon_mass, self.seed_mass))
        rows = sorted(zip(self.labels, *proportions, strict=True), key=lambda row: -row[1])
        return [dict(zip(("label", "lexicon", "seeds"), row, strict=True)) for row in rows]

    def bin_sizes(self) -> dict[str, int]:
        """Return `size_histogram` in about ten named bins."""
        max_size = max(1, int(np.flatnonzero(self.size_histogram).max(initial=0)))
        starts = list(range(max_size + 1))
        if max_size > _MAX_BIN_COUNT:
            geometric = np.geomspace(4, max_size + 1, _MAX_BIN_COUNT - 2).round().astype(int)[:-1]
            starts = [0, 1, 2, 3, *sorted(set(geometric.tolist()))]
        bins = pairwise([*starts, max_size + 1])
        names = (f"{start}" if stop == start + 1 else f"{start}–{stop - 1}" for start, stop in bins)
        return dict(zip(names, np.add.reduceat(self.size_histogram, starts).tolist(), strict=True))


def write_report(
    result: StrPath, output: StrPath, gold: StrPath | None = None, sample: int = 2000
) -> None:
    """Write one self-contained HTML page about a result.

    Parameters
    ----------
    result, output
        The `.h5` result file, and the page.
    gold
        A file of gold labels, which adds scores and a precision-recall curve.
    sample
        The number of random vertices whose entries the page lists.

    Raises
    ------
    InputError
        If an input is invalid, or `output` is not writable or is an input.
    """
    check_writable(output, result, gold)
    settings = result_file.read_result_settings(result)
    history, curve = result_file.read_history(result)
    scores = gold_chart = None
    if gold is not None:
        counts = count_matches([(iter_lexicon_chunks(result), read_lexicon(gold))])
        scores = counts.compute_scores()
        gold_chart = create_precision_chart("recall", *counts.compute_precision_recall_curve())
    statistics = LexiconStatistics(result, sample)
    listed_settings = settings | {"held_out": None, "cut": statistics.cut.to_json()}
    script = files(__package__).joinpath("page/search.js").read_text("utf-8")
    page = _load_template().render(
        name=Path(result).name,
        statistics=statistics,
        summary=settings,
        settings=dict(_flatten_settings(listed_settings)),
        convergence_chart=create_convergence_chart(history, settings.get("tol")),
        held_out_chart=create_precision_chart("coverage", curve[:, 2], curve[:, 1]),
        gold_name=gold and Path(gold).name,
        scores=scores,
        gold_chart=gold_chart,
        script=script,
        script_digest=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )
    with replace_atomically(output) as temporary:
        temporary.write_bytes(page.encode(errors="replace"))  # a file name may not be valid UTF-8


def _load_template() -> jinja2.Template:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__, "page"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"number": format_value, "percent": format_percent}
    environment.filters["leading_scores"] = format_leading_scores
    return environment.get_template("report.html")


def _flatten_settings(settings: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Yield the settings that have a value, without the outcomes that the page shows elsewhere."""
    for key, value in settings.items():
        name = prefix + key.replace("_", " ")
        if isinstance(value, dict):
            yield from _flatten_settings(value, f"{name}: ")
        elif value is not None and name not in _OUTCOME_KEYS:
            yield name, value
