"""Locate corpora in NLTK's directory layout, and read Dekang Lin's thesaurus and WordNet."""

import math
import zipfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from lexprop.errors import InputError
from lexprop.formats.atomic import StrPath
from lexprop.formats.input_file import decode_text

type CorpusPath = Path | zipfile.Path
type Thesaurus = dict[str, ThesaurusEntry]

_ENTRY_END = "\n))"
# FrameNet's part-of-speech tags, with WordNet's file names and its codes in pointers.
_FILE_NAMES = {"n": "noun", "v": "verb", "a": "adj", "adv": "adv"}
_POINTER_POS = {"n": "n", "v": "v", "a": "a", "s": "a", "r": "adv"}


class ThesaurusEntry(NamedTuple):
    information: float  # the information content of the word's contexts; grows with frequency
    words: list[str]  # without a part of speech, most similar first
    similarities: list[float]


class Synset(NamedTuple):
    words: list[str]  # as `lemma.pos`, in lower case
    pointers: list[tuple[str, str]]  # a symbol of wninput(5), such as @ for hypernym, and a synset
    definition: str
    supersense: str  # the number of a lexicographer file, such as noun.food


class WordNet(NamedTuple):
    synsets: dict[str, Synset]  # by part of speech and byte offset
    senses: dict[str, list[str]]  # the synsets of each `lemma.pos`, most frequent first
    irregular_forms: dict[str, list[str]]  # the lemmas of each irregular `form.pos`
    attested_words: set[str]  # those that occur in WordNet's sense-tagged texts


def find_corpus(directory: StrPath, *names: str) -> CorpusPath:
    """Find the first of `names` in `directory` or its `corpora`, unpacked or zipped."""
    for name in names:
        for path in Path(directory, name), Path(directory, "corpora", name):
            if path.is_dir():
                return path
            if (archive := path.with_name(f"{name}.zip")).is_file():
                try:
                    return zipfile.Path(archive, f"{name}/")
                except zipfile.BadZipFile as error:
                    raise InputError.at(archive, None, "truncated, or not a zip file") from error
    cause = f"contains no {' or '.join(names)}" if Path(directory).is_dir() else "no such directory"
    command = f"pip install nltk && python -m nltk.downloader -d nltk_data {names[0]}"
    raise InputError.at(directory, None, f"{cause}; `{command}` installs it in nltk_data/corpora")


def read_bytes(file: CorpusPath) -> bytes:
    if not file.is_file():
        raise InputError.at(str(file), None, "the corpus lacks this file; download it again")
    try:
        return file.read_bytes()
    except zipfile.BadZipFile as error:
        raise InputError.at(str(file), None, f"the zip file is damaged: {error}") from error


def read_thesaurus(directory: CorpusPath, neighbour_count: int = 100) -> Thesaurus:
    """Read the nearest words to each case-sensitive `word.pos`. Adverbs count as adjectives."""
    return {
        f"{word}.{pos}": entry
        for pos in "nva"
        for word, entry in _iter_entries(directory / f"sim{pos.upper()}.lsp", neighbour_count)
    }


def _iter_entries(file: CorpusPath, neighbour_count: int) -> Iterator[tuple[str, ThesaurusEntry]]:
    """Parse a line `(mislead (desc 17968.1) (sims`, lines `deceive<TAB>0.2017`, and a line `))`."""
    text, start = decode_text(read_bytes(file), str(file)), 0
    while (start := text.find("(", start)) >= 0:
        try:
            stop, header_end = text.index(_ENTRY_END, start), text.index("\n", start)
            word, description = text[start + 1 : header_end].split(" (desc ")
            if word == word.lower() or " " not in word:  # a multiword proper name evokes no frame
                lines = text[header_end:stop].replace('"', "").split("\n", neighbour_count + 1)
                pairs = [line.split("\t") for line in lines[1 : neighbour_count + 1] if line]
                values = [float(description.partition(")")[0]), *(float(s) for _, s in pairs)]
                if not (min(values) >= 0 and sum(values) < math.inf):
                    raise ValueError
                yield word.strip('"'), ThesaurusEntry(values[0], [w for w, _ in pairs], values[1:])
        except ValueError as error:
            cause = "the entry that starts here is truncated, or not in the thesaurus's format"
            raise InputError.at(str(file), text.count("\n", 0, start) + 1, cause) from error
        start = stop
    if not text.rstrip().endswith(_ENTRY_END):
        raise InputError.at(str(file), None, "the file does not end with a thesaurus entry")


def read_wordnet(directory: CorpusPath) -> WordNet:
    wordnet = WordNet({}, {}, {}, set())
    for pos, name in _FILE_NAMES.items():
        _parse_lines(directory / f"data.{name}", _add_synset, wordnet, pos)
        _parse_lines(directory / f"index.{name}", _add_senses, wordnet, pos)
        _parse_lines(directory / f"{name}.exc", _add_irregular_form, wordnet, pos)
    referenced = {synset for senses in wordnet.senses.values() for synset in senses}
    referenced.update(other for synset in wordnet.synsets.values() for _, other in synset.pointers)
    if missing_count := len(referenced - wordnet.synsets.keys()):
        cause = f"{missing_count:,} synsets are missing; download it again"
        raise InputError.at(str(directory), None, cause)
    return wordnet


def _parse_lines(file: CorpusPath, add: Callable[..., None], wordnet: WordNet, pos: str) -> None:
    for line_number, line in enumerate(decode_text(read_bytes(file), str(file)).split("\n"), 1):
        try:
            if line and line[0] != " ":  # the licence header is indented
                add(wordnet, line, pos)
        except (ValueError, LookupError) as error:
            raise InputError.at(str(file), line_number, "not a line of WordNet's data") from error


def _add_synset(wordnet: WordNet, line: str, pos: str) -> None:
    head, _, gloss = line.partition(" | ")
    cells = head.split()
    words_end = 4 + 2 * int(cells[3], 16)
    starts = range(words_end + 1, words_end + 1 + 4 * int(cells[words_end]), 4)
    pointers = [(cells[i], _POINTER_POS[cells[i + 2]] + cells[i + 1]) for i in starts]
    words = [_format_word(lemma, pos) for lemma in cells[4:words_end:2]]
    wordnet.synsets[pos + line[:8]] = Synset(words, pointers, gloss.split('"')[0], cells[1])


def _add_senses(wordnet: WordNet, line: str, pos: str) -> None:
    cells = line.split()
    word, sense_count = _format_word(cells[0], pos), int(cells[2])
    wordnet.senses[word] = [pos + offset for offset in cells[-sense_count:]]
    if int(cells[-sense_count - 1]):
        wordnet.attested_words.add(word)


def _add_irregular_form(wordnet: WordNet, line: str, pos: str) -> None:
    form, *lemmas = (cell.replace("_", " ") for cell in line.split())
    wordnet.irregular_forms.setdefault(_format_word(form, pos), []).extend(lemmas)


def _format_word(lemma: str, pos: str) -> str:
    """Return `lemma.pos`, without an adjective's position marker as in `galore(ip)`."""
    return f"{lemma.partition('(')[0].replace('_', ' ').lower()}.{pos}"
