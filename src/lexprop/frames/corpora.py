"""Read FrameNet's annotations and frame relations, and split them into training and test sets.

The lists of lexical units, in `frame/` and `luIndex.xml`, are never opened: they contain the gold
frames of the test targets. A file in `lu/` contributes only its annotated sentences.
"""

import re
from collections.abc import Iterator
from functools import cached_property
from xml.etree.ElementTree import Element, ParseError, fromstring

from lexprop.errors import InputError, format_parameter
from lexprop.formats.atomic import StrPath
from lexprop.formats.plain_text import read_name_list
from lexprop.frames import resources
from lexprop.frames.annotations import Annotation, normalise_target
from lexprop.frames.deduplication import remove_duplicates, remove_test_overlap
from lexprop.frames.resources import CorpusPath, find_corpus
from lexprop.progress import report_progress

_RELEASES = {"1.5": "framenet_v15", "1.7": "framenet_v17"}
# Most elements are labels of roles and syntax. Removing them before parsing halves the time.
_NON_TARGET_LABEL = re.compile(rb"<label (?![^>]*Target)[^>\n]*/>")


class Corpora:
    """FrameNet, Lin's thesaurus and WordNet, each read on first use.

    Parameters
    ----------
    folder
        NLTK's data directory, or its `corpora`.
    test_docs
        A file with one document name per line. Their annotations are `test`, and no copy of their
        sentences is in `training`.
    release
        `1.5` or `1.7`. The default is 1.5 if it is installed, and otherwise 1.7.

    Raises
    ------
    InputError
        If FrameNet or a test document is missing.
    """

    def __init__(
        self, folder: StrPath, test_docs: StrPath | None = None, release: str | None = None
    ) -> None:
        if release not in (None, *_RELEASES):
            raise InputError(f"release must be '1.5' or '1.7', not {release!r}")
        names = [_RELEASES[release]] if release else [*_RELEASES.values(), "framenet"]
        self._directory, self.framenet = folder, find_corpus(folder, *names)
        self.test_docs = frozenset(() if test_docs is None else self._read_test_docs(test_docs))

    def check_installed(self, *names: str) -> None:
        """Fail early if one of these corpora is missing."""
        for name in names:
            find_corpus(self._directory, name)

    @cached_property
    def training(self) -> list[Annotation]:
        """The distinct annotations whose sentences are in no test document."""
        annotations = [a for a in self._annotations if a.document not in self.test_docs]
        if self.test_docs:
            roots = (_parse_xml(self.framenet / "fulltext" / f"{d}.xml") for d in self.test_docs)
            sentences = [e.text or "" for root in roots for e in root.iterfind(".//{*}text")]
            annotations = remove_test_overlap(annotations, sentences)
        if not annotations:
            raise InputError(f"{format_parameter('test_docs')} leaves no annotation for training")
        # Documents come first, so a copy in `lu/` does not turn running text into an exemplar.
        return remove_duplicates(annotations)

    @cached_property
    def test(self) -> list[Annotation]:
        """The distinct annotations of the test documents."""
        return remove_duplicates(a for a in self._annotations if a.document in self.test_docs)

    @cached_property
    def relations(self) -> list[tuple[str, str]]:
        """The pairs of frames in any relation but See_also."""
        return [
            (relation.get("superFrameName", ""), relation.get("subFrameName", ""))
            for kind in _parse_xml(self.framenet / "frRelation.xml").findall("{*}frameRelationType")
            if kind.get("name") != "See_also"
            for relation in kind.iterfind("{*}frameRelation")
        ]

    @cached_property
    def thesaurus(self) -> resources.Thesaurus:
        return resources.read_thesaurus(find_corpus(self._directory, "lin_thesaurus"))

    @cached_property
    def wordnet(self) -> resources.WordNet:
        return resources.read_wordnet(find_corpus(self._directory, "wordnet"))

    @cached_property
    def _annotations(self) -> list[Annotation]:
        files = [(file, file.stem) for file in _list_xml_files(self.framenet / "fulltext")]
        files += [(file, "") for file in _list_xml_files(self.framenet / "lu")]
        annotations: list[Annotation] = []
        with report_progress("reading FrameNet", len(files)) as advance:
            for file, document in files:
                annotations += _iter_annotations(file, document)
                advance()
        if not annotations:
            raise InputError.at(str(self.framenet), None, "fulltext/ and lu/ have no annotation")
        return annotations

    def _read_test_docs(self, path: StrPath) -> list[str]:
        """Refuse a misspelled name, which would leave a test document in the training set."""
        names = [name.strip().removesuffix(".xml") for name in read_name_list(path).to_pylist()]
        if not names:
            raise InputError.at(path, None, "the file names no document")
        directory = self.framenet / "fulltext"
        available = {file.stem for file in _list_xml_files(directory)}
        for line, name in enumerate(names, 1):
            if name not in available:
                raise InputError.at(path, line, f"{directory} has no document {name!r}")
        return names


def _list_xml_files(directory: CorpusPath) -> list[CorpusPath]:
    files = directory.iterdir() if directory.is_dir() else ()
    visible = (f for f in files if f.name.endswith(".xml") and not f.name.startswith("."))
    return sorted(visible, key=lambda file: file.name)


def _parse_xml(file: CorpusPath) -> Element:
    try:
        return fromstring(_NON_TARGET_LABEL.sub(b"", resources.read_bytes(file)))
    except ParseError as error:
        cause = f"not well-formed XML: {str(error).partition(':')[0]}"
        raise InputError.at(str(file), error.position[0], cause) from error


def _iter_annotations(file: CorpusPath, document: str) -> Iterator[Annotation]:
    root = _parse_xml(file)
    namespace = root.tag[: root.tag.find("}") + 1]
    for sentence in root.iter(f"{namespace}sentence"):
        text = sentence.findtext(f"{namespace}text") or ""
        for annotation_set in sentence.iter(f"{namespace}annotationSet"):
            # An exemplar has the lexical unit and the frame of its file.
            lexical_unit = annotation_set.get("luName") if document else root.get("name")
            frame = annotation_set.get("frameName") if document else root.get("frame")
            if lexical_unit and frame and (spans := _parse_spans(annotation_set, file)):
                yield Annotation(text, spans, normalise_target(lexical_unit), frame, document)


def _parse_spans(annotation_set: Element, file: CorpusPath) -> tuple[tuple[int, int], ...]:
    layers = (layer for layer in annotation_set if layer.get("name") == "Target")
    labels = [label.attrib for layer in layers for label in layer if "start" in label.attrib]
    try:
        return tuple(sorted({(int(label["start"]), int(label["end"]) + 1) for label in labels}))
    except (KeyError, ValueError) as error:
        cause = f"the target of annotation set {annotation_set.get('ID')} lacks integer offsets"
        raise InputError.at(str(file), None, cause) from error
