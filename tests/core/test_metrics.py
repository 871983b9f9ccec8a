"""Scoring a lexicon, against a reference implementation on dictionaries."""

import numpy as np
import pytest
from reference import create_random_entries

from lexprop.core.lexicon import Lexicon
from lexprop.core.metrics import evaluate
from lexprop.formats.lexicon_file import evaluate_files


def compute_reference_scores(lexicon, gold):
    """Return the prAUC, the accuracy, the entries per vertex and the count of missing vertices."""
    entries = [
        (int(1000 * score / sum(lexicon[vertex].values())), label in gold_labels)
        for vertex, gold_labels in gold.items()
        for label, score in lexicon.get(vertex, {}).items()
    ]
    area = 0
    for threshold in {score for score, _ in entries}:
        precision = np.mean([is_correct for score, is_correct in entries if score >= threshold])
        area += precision * entries.count((threshold, True)) / sum(map(len, gold.values()))
    predicted = {vertex: max(row, key=row.get) for vertex, row in lexicon.items()}
    accuracy = np.mean([predicted.get(vertex) in labels for vertex, labels in gold.items()])
    return area, accuracy, len(entries) / len(gold), len(gold.keys() - lexicon.keys())


def format_table(entries):
    rows = ((vertex, *entry) for vertex, row in entries.items() for entry in row.items())
    return "".join(f"{vertex}\t{label}\t{score!r}\n" for vertex, label, score in rows)


@pytest.mark.parametrize("source", ["lexicon", "chunks", "files"])
@pytest.mark.parametrize("seed", range(3))
def test_evaluate_matches_reference(seed, source, write_file, small_lexicon_chunks):
    entries, gold = create_random_entries(seed, "ABCDE"), create_random_entries(seed + 10, "BCDEF")
    if source == "files":
        path = write_file("lexicon.tsv", format_table(entries))
        scores = evaluate_files(path, write_file("gold.tsv", format_table(gold)))
    else:
        lexicon = Lexicon.from_dict(entries)
        predictions = lexicon.iter_chunks() if source == "chunks" else lexicon
        scores = evaluate(predictions, Lexicon.from_dict(gold))
    actual = scores.prauc, scores.accuracy, scores.entries_per_vertex, scores.missing
    assert actual == pytest.approx(compute_reference_scores(entries, gold), rel=1e-12)
    assert set(scores.missing_examples) <= gold.keys() - entries.keys()
