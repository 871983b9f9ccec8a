"""Segment raw text by Unicode's language-independent rules (UAX #29), as ICU implements them."""

import re

from lexprop.core.corpus import Corpus

# ICU ends a sentence at every line break, but one after a letter or a comma may be a line wrap.
_LINE_WRAP = re.compile(r"(?<=[\w,])\n(?=(\w))")


def tokenise_text(text: str) -> Corpus:
    """Split `text` into sentences and tokens. Each punctuation mark is a token."""
    from icu4py.breakers import SentenceBreaker, WordBreaker

    unwrapped = _LINE_WRAP.sub(lambda match: " " if match[1].islower() else "\n", text)
    sentences = SentenceBreaker(unwrapped, "")
    return Corpus.from_sentences([" ".join(WordBreaker(s, "")).split() for s in sentences])
