import pytest

from lexprop import Corpora, InputError
from lexprop.frames.annotations import Annotation


def test_corpora_reads_exemplar_with_target_and_frame_of_its_file(corpora):
    assert Annotation("Who runs the company ?", ((4, 8),), "run.v", "Managing") in corpora.training


def test_corpora_reads_discontinuous_target(corpora):
    assert [a.text for a in corpora.training if a.target == "pick up.v"] == ["picked up"]


def test_corpora_puts_listed_document_in_test_set(corpora):
    assert corpora.test[0][2:] == ("stroll.v", "Walking", "Example__Fair")


def test_relations_exclude_see_also(corpora):
    assert ("Trade", "Buying") in corpora.relations
    assert ("Walking", "Managing") not in corpora.relations


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("</text>", "</txet>", r"lu3.xml, line 5: not well-formed"),
        ('end="7"', 'end="x"', r"lu3.xml: the target of annotation set 85"),
    ],
)
def test_corpora_with_damaged_xml_names_file(example_copy, old, new, message):
    path = example_copy / "framenet/lu/lu3.xml"
    path.write_text(path.read_text().replace(old, new))
    with pytest.raises(InputError, match=message):
        _ = Corpora(example_copy).training


def test_test_docs_with_bom_and_whitespace_are_accepted(example, write_file):
    assert Corpora(example, write_file("a.txt", "\ufeffExample__Fair \r\n")).test


def test_test_docs_with_misspelled_name_are_refused(example, write_file):
    with pytest.raises(InputError, match=r"b.txt, line 2: .* no document 'Example__Fiar'"):
        Corpora(example, write_file("b.txt", "Example__Village.xml\nExample__Fiar.xml\n"))


def test_corpora_with_unknown_release_is_refused(example):
    with pytest.raises(InputError, match=r"must be '1\.5' or '1\.7'"):
        Corpora(example, release=1.5)
