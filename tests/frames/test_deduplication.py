import pytest

from lexprop import Corpora, InputError

NAMESPACE = 'xmlns="http://framenet.icsi.berkeley.edu"'
TEST_SENTENCE = "The ferry did n't sail on Monday , so we walked along the coast to the next town ."
SHORT_TEST_SENTENCE = "Nobody walked there after dark ."
UNANNOTATED_TEST_SENTENCE = "She walked home ."
TRAINING_SENTENCE = "They walked , and we walked too ."
EXEMPLAR = "He walked the dog ."


def format_sentence(text, attributes="", *, frames=("Walking",), is_exemplar=False):
    """Annotate each `walked` of `text` with each of `frames`."""
    starts = [index for index in range(len(text)) if text.lower().startswith("walked", index)]
    annotation_sets = "".join(
        "<annotationSet {}>".format("" if is_exemplar else f'luName="walk.v" frameName="{frame}"')
        + f'<layer name="Target"><label name="Target" start="{start}" end="{start + 5}"/></layer>'
        + "</annotationSet>"
        for start in starts
        for frame in frames
    )
    return f"<sentence {attributes}><text>{text}</text>{annotation_sets}</sentence>"


def format_exemplar(text, attributes=""):
    return format_sentence(text, attributes, is_exemplar=True)


@pytest.fixture(params=["1.5", "1.7"])
def build_corpora(request, tmp_path, write_file):
    """Write a release with one test and one training document, plus the given sentences."""
    release = request.param
    root = tmp_path / f"framenet_v{release.replace('.', '')}"
    (root / "fulltext").mkdir(parents=True)
    (root / "lu").mkdir()

    def build(test=(), training=(), exemplars=()):
        test = [
            format_sentence(TEST_SENTENCE, 'docID="1" ID="10"'),
            format_sentence(SHORT_TEST_SENTENCE, 'docID="1" ID="11"'),
            format_sentence(UNANNOTATED_TEST_SENTENCE, 'docID="1" ID="12"', frames=()),
            *test,
        ]
        training = [format_sentence(TRAINING_SENTENCE, 'docID="2" ID="20"'), *training]
        if release == "1.5":  # unrelated exemplars can have a document's IDs
            exemplars = [format_exemplar(EXEMPLAR, 'docID="1" ID="10"'), *exemplars]
        else:  # lu/ repeats every annotation of the documents
            exemplars = [
                format_exemplar(EXEMPLAR, 'ID="30"'),
                format_exemplar(TEST_SENTENCE, 'docID="1" ID="10"'),
                format_exemplar(SHORT_TEST_SENTENCE, 'docID="1" ID="11"'),
                format_exemplar(TRAINING_SENTENCE, 'docID="2" ID="20"'),
                *exemplars,
            ]
        for name, sentences in ("Test", test), ("Other", training):
            xml = f"<fullTextAnnotation {NAMESPACE}>{''.join(sentences)}</fullTextAnnotation>"
            (root / "fulltext" / f"{name}.xml").write_text(xml)
        (root / "lu" / "lu1.xml").write_text(
            f'<lexUnit {NAMESPACE} name="walk.v" frame="Walking">'
            f"<subCorpus>{''.join(exemplars)}</subCorpus></lexUnit>"
        )
        return Corpora(tmp_path, write_file("test_docs.txt", "Test\n"), release)

    return build


def list_sentences(annotations):
    return [annotation.sentence for annotation in annotations]


def test_split_has_each_annotation_once(build_corpora):
    corpora = build_corpora()
    assert list_sentences(corpora.test) == [TEST_SENTENCE, SHORT_TEST_SENTENCE]
    assert list_sentences(corpora.training) == [TRAINING_SENTENCE, TRAINING_SENTENCE, EXEMPLAR]
    assert [annotation.document for annotation in corpora.training] == ["Other", "Other", ""]


def test_training_without_test_docs_has_each_annotation_once(build_corpora, tmp_path):
    corpora = build_corpora()
    assert sorted(Corpora(tmp_path).training) == sorted(corpora.training + corpora.test)


@pytest.mark.parametrize(
    "text",
    [
        TEST_SENTENCE,
        UNANNOTATED_TEST_SENTENCE,
        "`` SHE walked ho-me ! ''",
        "we walked along the coast",
        f"He said : {SHORT_TEST_SENTENCE} It was true .",
        "It rained , so we walked along the coast to the station .",
    ],
    ids=["identical", "unannotated", "retokenised", "excerpt", "quoted", "overlapping"],
)
def test_training_excludes_copy_of_test_sentence(build_corpora, text):
    expected = build_corpora()
    expected_training, expected_test = expected.training, expected.test
    exemplars = [format_exemplar(text), format_exemplar(text, 'docID="99"')]
    corpora = build_corpora(training=[format_sentence(text)], exemplars=exemplars)
    assert corpora.training == expected_training
    assert corpora.test == expected_test


@pytest.mark.parametrize("text", ["We walked .", "Then we walked along the coast to the inn ."])
def test_training_keeps_sentence_that_shares_only_a_phrase(build_corpora, text):
    assert text in list_sentences(build_corpora(exemplars=[format_exemplar(text)]).training)


def test_repeated_annotation_counts_once(build_corpora):
    corpora = build_corpora(
        test=[format_sentence(TEST_SENTENCE, frames=("Walking", "Walking"))],
        training=[format_sentence("They walked, and we walked too.")],
        exemplars=[format_exemplar(EXEMPLAR)],
    )
    assert (len(corpora.test), len(corpora.training)) == (2, 3)


def test_annotation_with_another_frame_is_not_a_duplicate(build_corpora):
    corpora = build_corpora(training=[format_sentence(EXEMPLAR, frames=("Escorting",))])
    assert [a.frame for a in corpora.training if a.sentence == EXEMPLAR] == ["Escorting", "Walking"]


def test_training_with_only_test_sentences_is_refused(build_corpora, write_file, tmp_path):
    build_corpora(test=[format_sentence(EXEMPLAR)])
    with pytest.raises(InputError, match="test_docs leaves no annotation"):
        _ = Corpora(tmp_path, write_file("all.txt", "Test\nOther\n")).training
