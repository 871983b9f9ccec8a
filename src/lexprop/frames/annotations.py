"""Targets in sentences: their context features, and their frame counts."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from lexprop.core.lexicon import Lexicon

_QUALIFIER = re.compile(r"[ _]*(\(.*\)|\[.*\])")  # as in `take_(time).v`
_TOKEN = re.compile(r"\w+|[^\w\s]")
_NARROW_WINDOW, _WIDE_WINDOW = 3, 8  # tokens on each side


class Annotation(NamedTuple):
    """A target in a sentence. `spans` are character ranges: `give` it `up` has two."""

    sentence: str
    spans: tuple[tuple[int, int], ...]
    target: str = ""  # `lemma.pos`
    frame: str = ""
    document: str = ""  # empty for an exemplar sentence

    @property
    def text(self) -> str:
        return " ".join(self.sentence[start:stop] for start, stop in self.spans)


def normalise_target(lexical_unit: str) -> str:
    """Return `lemma.pos` in lower case, with spaces between words and no bracketed qualifier."""
    return _QUALIFIER.sub("", lexical_unit).replace("_", " ").strip().lower()


def get_lemma(target: str) -> str:
    return target.rpartition(".")[0]


def get_pos(target: str) -> str:
    return target.rpartition(".")[2]


def count_labels(pairs: Iterable[tuple[str, str]]) -> Lexicon:
    """Count each (name, label) pair, into a lexicon with sorted names."""
    counts: dict[str, dict[str, float]] = defaultdict(dict)
    for (name, label), count in sorted(Counter(pairs).items()):
        counts[name][label] = count
    return Lexicon.from_dict(counts)


def frame_counts(annotations: Iterable[Annotation]) -> Lexicon:
    """Count how often each target is annotated with each frame.

    Parameters
    ----------
    annotations
        Usually `Corpora.training`.

    Returns
    -------
    Lexicon
        The seeds for `target_graph` and `propagate`.
    """
    return count_labels((annotation.target, annotation.frame) for annotation in annotations)


def extract_frame_features(annotation: Annotation) -> list[str]:
    """Return features that predict the frame. None names the target, so it may be unknown."""
    before, after = _split_context(annotation)
    pos, text = get_pos(annotation.target), annotation.text
    suffix = next(filter(text.lower().endswith, ("ing", "ed", "s")), "")
    return [
        pos,
        f"{pos} -{suffix}",
        f"{pos} capital {text[:1].isupper() and annotation.spans[0][0] > 0}",
        f"{pos} -1 {before[0]}",
        f"{pos} +1 {after[0]}",
        f"{pos} -2 {before[1]} {before[0]}",
        f"{pos} +2 {after[0]} {after[1]}",
        *dict.fromkeys(f"< {token}" for token in before[:_NARROW_WINDOW]),
        *dict.fromkeys(f"> {token}" for token in after[: _NARROW_WINDOW + 1]),
        *dict.fromkeys(f"~ {token}" for token in before + after if len(token) > 3),
    ]


def extract_pos_features(annotation: Annotation) -> list[str]:
    """Return features that predict the part of speech."""
    (before, after), word = _split_context(annotation), annotation.text.lower()
    return [
        f"-1 {before[0]}",
        f"+1 {after[0]}",
        f"-2 {before[1]}",
        f"+2 {after[1]}",
        f"-1 ends {before[0][-2:]}",
        f"+1 ends {after[0][-2:]}",
        f"-1 {before[0]} and {word[-2:]}",
        *(f"ends {length} {word[-length:]}" for length in (1, 2, 3)),
    ]


def _split_context(annotation: Annotation) -> tuple[list[str], list[str]]:
    """Return the tokens before and after the target's first span, nearest first."""
    start, stop = annotation.spans[0]
    before = _TOKEN.findall(annotation.sentence[:start].lower())[::-1]
    after = _TOKEN.findall(annotation.sentence[stop:].lower())
    return [*before, "<s>", "<s>"][:_WIDE_WINDOW], [*after, "</s>", "</s>"][:_WIDE_WINDOW]
