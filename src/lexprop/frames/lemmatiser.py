"""Predict the `lemma.pos` of a marked word, such as `mislead.v` for "She [misled] him"."""

import re
from collections.abc import Container, Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from lexprop.core.lexicon import Lexicon
from lexprop.frames.annotations import Annotation, count_labels, extract_pos_features, get_pos
from lexprop.frames.loglinear import AdaGrad, Examples, compute_scores, fit_weights

# Inflectional suffixes, and their possible replacements in the lemma.
_SUFFIX_RULES = {
    "n": {"s": [""], "es": [""], "ies": ["y"], "men": ["man"]},
    "v": {"s": [""], "es": [""], "ies": ["y"], "ied": ["y"], "ed": ["e", ""], "ing": ["e", ""]},
    "a": {"er": ["e", ""], "est": ["e", ""], "ier": ["y"], "iest": ["y"]},
}
_OPTIMISER = AdaGrad(epoch_count=2, learning_rate=0.2, initial_accumulator=1.0)
_PSEUDOCOUNT = 0.3  # of a (form, target) pair that no annotation has


class Lemmatiser(NamedTuple):
    pos_weights: Lexicon  # features × parts of speech
    form_counts: Lexicon  # lower-case forms × targets; WordNet's irregular forms add 1

    @classmethod
    def train(
        cls, annotations: Sequence[Annotation], irregular_forms: Mapping[str, Sequence[str]]
    ) -> Lemmatiser:
        pairs = [(annotation.text.lower(), annotation.target) for annotation in annotations]
        # One sentence per form, because the classifier is needed mostly for rare forms.
        sample = dict(zip(pairs, annotations, strict=True)).values()
        tags = [get_pos(annotation.target) for annotation in sample]
        examples = Examples([*map(extract_pos_features, sample)], tags, np.ones(len(sample)))
        pos_weights, _ = fit_weights(examples, tuple(sorted(set(tags))), _OPTIMISER)
        for name, lemmas in irregular_forms.items():
            form, _, pos = name.rpartition(".")
            pairs += [(form, f"{lemma}.{pos}") for lemma in lemmas]
        return cls(pos_weights, count_labels(pairs))

    def fill_targets(
        self, annotations: Sequence[Annotation], vocabulary: Container[str]
    ) -> Iterator[Annotation]:
        """Predict each missing target, preferring those in `vocabulary`."""
        form_counts, tags = self.form_counts.to_dict(), self.pos_weights.labels
        pos_scores = compute_scores(self.pos_weights, [*map(extract_pos_features, annotations)])
        for annotation, row in zip(annotations, pos_scores, strict=True):
            form, odds = annotation.text.lower(), dict(zip(tags, np.exp(row), strict=True))
            known = (target for target in _iter_analyses(form, form_counts) if target in vocabulary)
            counts = dict.fromkeys(known, _PSEUDOCOUNT) | form_counts.get(form, {})
            counts = counts or {f"{form}.{pos}": 1 for pos in tags}
            best = max(counts, key=lambda t: counts[t] ** 0.5 * odds.get(get_pos(t), 0))
            yield annotation._replace(target=annotation.target or best)


def find_spelling_variants(target: str) -> dict[str, float]:
    """Return weighted targets that share a word or a lemma with `target`."""
    lemma, _, pos = target.rpartition(".")
    words = re.split("[ -]", lemma)
    head = words[0 if pos == "v" else -1]
    forms = dict.fromkeys(words, 0.05) | {head: 0.2, "".join(words): 1.0, lemma: 1.0}
    pairs = ((name, weight) for form, weight in forms.items() for name in _iter_analyses(form, {}))
    return {name: weight * (1 if get_pos(name) == pos else 0.5) for name, weight in pairs}


def _iter_analyses(form: str, form_counts: Mapping[str, Mapping[str, float]]) -> Iterator[str]:
    """Yield each possible `lemma.pos`. A verb inflects its first word, and others their last."""
    yield from (f"{form}.{pos}" for pos in ("n", "v", "a", "adv", "prep", "num"))
    words = form.split(" ")
    for pos, rules in _SUFFIX_RULES.items():
        index = 0 if pos == "v" else len(words) - 1
        word = words[index]
        lemmas = [t.removesuffix(f".{pos}") for t in form_counts.get(word, ()) if get_pos(t) == pos]
        for suffix, replacements in rules.items():
            if (stem := word.removesuffix(suffix)) != word:
                lemmas += [stem + replacement for replacement in replacements]
                if stem[-2:] == 2 * stem[-1:]:  # a doubled consonant, as in stopped
                    lemmas.append(stem[:-1])
        yield from (" ".join([*words[:index], w, *words[index + 1 :]]) + f".{pos}" for w in lemmas)
