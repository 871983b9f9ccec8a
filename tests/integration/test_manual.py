"""The manual's examples, its list of commands and its links."""

import doctest
import re
import shlex
import subprocess
from pathlib import Path

import pytest
from conftest import run_python_on_ranks
from reference import create_planted_case

from lexprop import Lexicon, read_lexicon, read_result, write_graph, write_lexicon
from lexprop.cli.main import build_parser

ROOT = Path(__file__).parents[2]
DOCS = ROOT / "docs"


def find_in_page(page, pattern):
    return re.findall(pattern, (DOCS / page).read_text(), re.MULTILINE)


def read_code_block(page, language):
    return find_in_page(page, f"(?s)```{language}\n(.*?)```")[0]


@pytest.fixture
def example_files(tmp_path, monkeypatch):
    """Create the files that the examples name, in the working directory."""
    monkeypatch.chdir(tmp_path)
    case, _ = create_planted_case(0, vertex_count=150, label_count=3)
    tags = [(name, ("NOUN", "VERB", "ADJ")[i % 3]) for i, name in enumerate(case.names)]
    for name, count in {"seeds": 30, "more-seeds": 40, "dev": 100, "gold": 150}.items():
        write_lexicon(f"{name}.tsv", Lexicon.from_dict(dict(tags[:count])))
    write_graph("graph.h5", case.graph)


def test_tutorial_commands_give_documented_results(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "data").symlink_to(ROOT / "data")
    for line in find_in_page("tutorial.md", "^    (.*)"):
        if command := re.fullmatch(r"(?:mpiexec -n (\d) )?lexprop (.*)", line):
            cli(*shlex.split(command[2]), ranks=command[1])
        else:
            subprocess.run(line, shell=True, check=True)
    assert read_lexicon("sure.tsv").scores.nnz < read_lexicon("words.csv").scores.nnz
    assert next(iter(read_lexicon("lexicon.csv")["dog"])) == "NOUN"


def test_python_page_passes_doctest(example_files):
    results = doctest.testfile(str(DOCS / "python.md"), module_relative=False, encoding="utf-8")
    assert results.failed == 0
    assert results.attempted > 20


def test_python_page_script_on_two_ranks_writes_result(example_files):
    assert run_python_on_ranks(2, read_code_block("python.md", "python")) == (0, "", "")
    assert len(read_result("result.h5").names) == 150


def test_model_and_migration_commands_run_without_warnings(cli, example_files):
    cli("export", "graph.h5", "-o", "edges.tsv")
    Path("simple_config").write_text(read_code_block("peers.md", "ini"))
    for page in ("models.md", "peers.md"):
        commands = find_in_page(page, "^    lexprop (.*)")
        assert commands
        for command in commands:
            assert "warning" not in cli(*shlex.split(command)).err


def test_commands_page_lists_every_command():
    listed = find_in_page("commands.md", r"^\| `(\w+).*\.md")
    assert set(build_parser().commands.choices) <= set(listed)


def test_relative_links_point_to_existing_files_and_headings():
    for page in (ROOT / "README.md", *DOCS.glob("*.md")):
        for path, fragment in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
            target = page.parent / (path or page.name)
            assert target.exists(), (page.name, path)
            if fragment:
                headings = re.findall("^#+ (.*)", target.read_text().lower(), re.MULTILINE)
                slugs = [re.sub(r"[^\w -]", "", heading).replace(" ", "-") for heading in headings]
                assert fragment in slugs, (page.name, path, fragment)
