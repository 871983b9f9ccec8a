"""Identify the frames of marked targets, such as `[misled]` or `[gave|give up.v]`."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import batched
from typing import Any

from lexprop.core.arrow import from_strings
from lexprop.core.lexicon import Lexicon
from lexprop.core.sparse import build_csr, get_csr_arrays
from lexprop.errors import InputError
from lexprop.formats import hdf5
from lexprop.formats.atomic import StrPath
from lexprop.formats.hdf5 import read_columns, write_columns
from lexprop.frames.annotations import Annotation, normalise_target
from lexprop.frames.corpora import Corpora
from lexprop.frames.lemmatiser import Lemmatiser
from lexprop.frames.model import FrameModel, Prediction
from lexprop.progress import log

_FILE_KIND = "frame model"
_TABLE_DATASETS = "names", "labels", "indptr", "indices", "data"
_BATCH_SIZE = 8192  # targets, each with a score for every frame
_MARKUP = re.compile(r"\[([^\[\]|]*)(?:\|([^\[\]]*))?\]")


@dataclass(frozen=True, repr=False)
class FrameIdentifier:
    """A trained frame classifier, from `train` or `load`.

    Attributes
    ----------
    model, lemmatiser
        Predict a marked word's frame, and its `lemma.pos`.
    lexicon
        The candidate frames of the targets that have no training annotation.
    """

    model: FrameModel
    lemmatiser: Lemmatiser
    lexicon: Lexicon

    @classmethod
    def train(cls, corpora: Corpora, lexicon: Lexicon | None = None) -> FrameIdentifier:
        """Train on `corpora.training`. `lexicon` supplies the frames of other targets."""
        corpora.check_installed("wordnet")
        annotations = corpora.training
        if lexicon is not None:
            _check_labels(set(lexicon.labels), {annotation.frame for annotation in annotations})
        lemmatiser = Lemmatiser.train(annotations, corpora.wordnet.irregular_forms)
        return cls(FrameModel.train(annotations), lemmatiser, lexicon or Lexicon.from_dict({}))

    def identify(self, text: str | Sequence[Annotation]) -> list[tuple[Annotation, Prediction]]:
        """Predict the `lemma.pos` and the frame of each target of a marked sentence, or a list."""
        annotations = parse_marked_sentence(text) if isinstance(text, str) else text
        vocabulary = {*self.model.counts, *self.lexicon}
        annotations = list(self.lemmatiser.fill_targets(annotations, vocabulary))
        batches = map(self.model.score_contexts, batched(annotations, _BATCH_SIZE, strict=False))
        predictions = [each for batch in batches for each in batch.predict_frames(self.lexicon)]
        return list(zip(annotations, predictions, strict=True))

    def save(self, path: StrPath) -> None:
        """Write everything that `identify` needs to one HDF5 file."""
        model, counts = self.model, self.model.counts
        tables = {"counts": counts, "document_counts": model.document_counts}
        tables |= {"seen_weights": model.seen_weights, "unknown_weights": model.unknown_weights}
        tables |= {"pos_weights": self.lemmatiser.pos_weights, "forms": self.lemmatiser.form_counts}
        columns: dict[str, Any] = {"clue_weights": model.count_weights}
        for name, table in (tables | {"lexicon": self.lexicon}).items():
            csr_arrays = get_csr_arrays(table.scores, table.scores.dtype)
            arrays = table.names, from_strings(table.labels), *csr_arrays
            columns |= zip((f"{name}.{key}" for key in _TABLE_DATASETS), arrays, strict=True)
        sizes = {"targets": len(counts.names), "frames": len(counts.labels)}
        write_columns(path, _FILE_KIND, sizes | {"entries": self.lexicon.scores.nnz}, columns)

    @classmethod
    def load(cls, path: StrPath) -> FrameIdentifier:
        """Read a file that `save` wrote."""
        _, columns = read_columns(path, _FILE_KIND)

        def build_table(name: str) -> Lexicon:
            names, labels, indptr, indices, data = (columns[f"{name}.{k}"] for k in _TABLE_DATASETS)
            scores = build_csr(indptr, indices, data, len(labels))
            scores.check_format()
            return Lexicon(names, tuple(labels.to_pylist()), scores)

        with hdf5.translate_read_errors(path):
            counts = build_table("counts"), build_table("document_counts")
            seen_weights = build_table("seen_weights"), columns["clue_weights"]
            model = FrameModel(*counts, *seen_weights, build_table("unknown_weights"))
            lemmatiser = Lemmatiser(build_table("pos_weights"), build_table("forms"))
            return cls(model, lemmatiser, build_table("lexicon"))


def _check_labels(labels: set[str], frames: set[str]) -> None:
    if labels.isdisjoint(frames):
        raise InputError("none of the lexicon's labels is a frame of the annotations")
    if unknown := labels - frames:
        message = "ignoring %d labels of the lexicon that are not frames, such as %r"
        log.warning(message, len(unknown), min(unknown))


def parse_marked_text(text: str, path: StrPath) -> list[tuple[int, Annotation]]:
    """Return each target with its line number. `path` names the text in error messages."""
    targets = []
    for line_number, line in enumerate(text.split("\n"), 1):
        try:
            targets += [(line_number, annotation) for annotation in parse_marked_sentence(line)]
        except InputError as error:
            raise InputError.at(path, line_number, str(error)) from error
    if not targets:
        raise InputError.at(path, None, "no target is marked; write one as in: She [misled] him.")
    return targets


def parse_marked_sentence(line: str) -> list[Annotation]:
    """Return the marked words. `target` is empty where the markup gives no `lemma.pos`."""
    line = " ".join(line.split())
    if re.search(r"[\[\]]", _MARKUP.sub("", line)):
        raise InputError("a square bracket is unmatched or nested")
    sentence, annotations = _MARKUP.sub(r"\1", line), []
    for match in _MARKUP.finditer(line):
        words, target = match[1], normalise_target(match[2] or "")
        if not words.strip():
            raise InputError(f"{match[0]} marks no word")
        if match[2] is not None and not re.fullmatch(r".+\.[a-z]+", target):
            raise InputError(f"after the bar in {match[0]}, expected a lemma.pos such as give up.v")
        start = len(_MARKUP.sub(r"\1", line[: match.start()]))
        span = start + len(words) - len(words.lstrip()), start + len(words.rstrip())
        annotations.append(Annotation(sentence, (span,), target))
    return annotations
