"""Classify a target's frame: among its seen frames, else the lexicon's, else all frames."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array
from scipy.special import softmax

from lexprop.core.arrow import from_strings, match_names
from lexprop.core.lexicon import Lexicon, find_label_indices
from lexprop.core.sparse import count_pairs, normalise_rows
from lexprop.frames.annotations import Annotation, extract_frame_features, frame_counts
from lexprop.frames.lemmatiser import find_spelling_variants
from lexprop.frames.loglinear import AdaGrad, Candidates, Examples, compute_scores, fit_weights

_SEEN_OPTIMISER = AdaGrad(epoch_count=3, learning_rate=0.04, initial_accumulator=0.1)
_UNKNOWN_OPTIMISER = AdaGrad(epoch_count=2, learning_rate=0.2, initial_accumulator=1.0)
_EXEMPLAR_WEIGHT = 0.3  # exemplars were selected to illustrate a frame, so contexts are biased
_DOCUMENT_WEIGHT = 3  # of the targets that occur in documents, which unknown targets resemble
_MAX_SENTENCES_PER_PAIR = 12  # of a target and a frame, in the classifier for unknown targets
_LEXICON_WEIGHT = 2.0  # of the lexicon's log score, relative to the context's score
_BACKOFF_SMOOTHING = 0.1  # added to each frame's back-off probability


class Prediction(NamedTuple):
    frame: str
    probability: float
    source: str  # of the candidates: `seen`, `lexicon` or `all`


class FrameModel(NamedTuple):
    """Classifiers for seen and for unknown targets. All tables have the same frames as labels."""

    counts: Lexicon  # of each seen target's annotations
    document_counts: Lexicon  # of those in documents, as opposed to exemplars
    seen_weights: Lexicon
    count_weights: np.ndarray  # of the three features of `_build_count_features`
    unknown_weights: Lexicon

    @classmethod
    def train(cls, annotations: Sequence[Annotation]) -> FrameModel:
        counts = frame_counts(annotations)
        in_documents = frame_counts(annotation for annotation in annotations if annotation.document)
        aligned = _reindex_scores(in_documents, list(counts), counts.labels)
        document_counts = Lexicon(counts.names, counts.labels, aligned)
        weights = _fit_seen_targets(annotations, counts, document_counts)
        return cls(counts, document_counts, *weights, _fit_unknown_targets(annotations, counts))

    def score_contexts(self, annotations: Sequence[Annotation]) -> ContextScores:
        frames, targets = self.counts.labels, [annotation.target for annotation in annotations]
        scores = compute_scores(self.unknown_weights, [*map(extract_frame_features, annotations)])
        seen_scores = compute_scores(self.seen_weights, [*map(_extract_seen_features, annotations)])
        counts = _reindex_scores(self.counts, targets, frames)
        rows, columns = counts.nonzero()
        document_counts = _reindex_scores(self.document_counts, targets, frames).toarray()
        count_features = _build_count_features(counts.data, document_counts[rows, columns])
        scores[rows] = -np.inf
        scores[rows, columns] = seen_scores[rows, columns] + count_features @ self.count_weights
        return ContextScores(targets, self.counts, scores, np.diff(counts.indptr) > 0)


class ContextScores(NamedTuple):
    """The (target, frame) scores that do not depend on a lexicon, so can be reused with several."""

    targets: list[str]
    counts: Lexicon
    scores: np.ndarray
    is_seen: np.ndarray

    def predict_frames(self, lexicon: Lexicon | None) -> list[Prediction]:
        frames, scores = self.counts.labels, self.scores.copy()
        tables = [self.counts] if lexicon is None else [self.counts, lexicon]
        lexicon_scores = _reindex_scores(tables[-1], self.targets, frames).toarray()
        is_listed = lexicon_scores.any(axis=1) & ~self.is_seen
        with np.errstate(divide="ignore"):
            scores[is_listed] += _LEXICON_WEIGHT * np.log(lexicon_scores[is_listed])
        if len(unlisted := np.flatnonzero(~is_listed & ~self.is_seen)):
            backoff = _compute_backoff(tables, [self.targets[row] for row in unlisted])
            scores[unlisted] += _LEXICON_WEIGHT * np.log(backoff + _BACKOFF_SMOOTHING)
        best = [frames[column] for column in scores.argmax(axis=1)]
        sources = np.select([self.is_seen, is_listed], ["seen", "lexicon"], "all").tolist()
        probabilities = softmax(scores, axis=1).max(axis=1).tolist()
        return list(map(Prediction, best, probabilities, sources, strict=True))


def _compute_backoff(tables: Sequence[Lexicon], targets: Sequence[str]) -> np.ndarray:
    """Return each target's frame distribution over its spelling variants."""
    variants = enumerate(map(find_spelling_variants, targets))
    entries = [(row, *item) for row, weighted in variants for item in weighted.items()]
    rows, names, weights = zip(*entries, strict=True)
    mixture, frames = csr_array((weights, (rows, range(len(entries))))), tables[0].labels
    total = sum(mixture @ normalise_rows(_reindex_scores(table, names, frames)) for table in tables)
    return normalise_rows(total).toarray()


def _reindex_scores(table: Lexicon, targets: Sequence[str], frames: Sequence[str]) -> csr_array:
    """Return the scores with a row for each of `targets` and a column for each of `frames`."""
    matches = match_names(from_strings(table.labels), from_strings(frames))
    selection = count_pairs(*matches, (len(table.labels), len(frames))).astype(float)
    return (table.to_sparse(targets) @ selection).sorted_indices()


def _extract_seen_features(annotation: Annotation) -> list[str]:
    features, form = extract_frame_features(annotation), annotation.text.lower()
    return [*features, *(f"{annotation.target} {feature}" for feature in [*features, form])]


def _build_count_features(counts: np.ndarray, document_counts: np.ndarray) -> np.ndarray:
    exemplar_counts, is_in_documents = counts - document_counts, document_counts > 0
    return np.column_stack([np.log1p(exemplar_counts), np.log1p(document_counts), is_in_documents])


def _fit_seen_targets(
    annotations: Sequence[Annotation], counts: Lexicon, document_counts: Lexicon
) -> tuple[Lexicon, np.ndarray]:
    ambiguous = {target for target, frames in counts.to_dict().items() if len(frames) > 1}
    sample = [annotation for annotation in annotations if annotation.target in ambiguous]
    targets, gold = [a.target for a in sample], [a.frame for a in sample]
    has_document = np.array([bool(annotation.document) for annotation in sample], bool)
    totals = counts.to_sparse(targets)
    rows, columns = totals.nonzero()
    # Leave one out: at prediction time, the sentence itself is in no count.
    is_gold = columns == find_label_indices(gold, counts.labels)[rows]
    in_documents = document_counts.to_sparse(targets)[rows, columns] - is_gold * has_document[rows]
    count_features = _build_count_features(totals.data - is_gold, in_documents)
    count_features *= has_document[rows, None]  # exemplars do not follow the frequencies of text
    sample_weights = np.where(has_document, 1, _EXEMPLAR_WEIGHT)
    examples = Examples([*map(_extract_seen_features, sample)], gold, sample_weights)
    candidates = Candidates(totals.indptr, columns, count_features)
    return fit_weights(examples, counts.labels, _SEEN_OPTIMISER, candidates)


def _fit_unknown_targets(annotations: Sequence[Annotation], counts: Lexicon) -> Lexicon:
    """Subsample frequent targets, so that they do not dominate a model for unknown ones."""
    sizes: Counter[tuple[str, str]] = Counter()
    sample, order = [], np.random.default_rng(0).permutation(len(annotations))
    for annotation in (annotations[index] for index in order):
        if sizes[annotation.target, annotation.frame] < _MAX_SENTENCES_PER_PAIR:
            sizes[annotation.target, annotation.frame] += 1
            sample.append(annotation)
    factors = {(a.target, a.frame): _DOCUMENT_WEIGHT for a in annotations if a.document}
    pairs = [(annotation.target, annotation.frame) for annotation in sample]
    weights = np.array([sizes[pair] ** -0.5 * factors.get(pair, 1) for pair in pairs])
    examples = Examples([*map(extract_frame_features, sample)], [a.frame for a in sample], weights)
    return fit_weights(examples, counts.labels, _UNKNOWN_OPTIMISER)[0]
