"""`lexprop report`, as text and in a real browser."""

import os
import re
import shutil
from html import escape

import numpy as np
import pytest
from reference import create_random_case

from lexprop import Lexicon, Settings, evaluate, propagate, read_lexicon, read_result
from lexprop.core import sparse
from lexprop.core.metrics import count_matches
from lexprop.formats.lexicon_file import iter_lexicon_chunks
from lexprop.inspection.report import LexiconStatistics

NAMES = [
    "<script>document.title='run'</script>",
    "<img src=x onerror=\"document.title='run'\">",
    "</td></table><!--",
    "&amp; {{ 7 * 7 }}",
    "two  spaces",
    "Éclair",
    "שלום",
]
LABELS = "<b>bold</b>", "\" onmouseover='x"


@pytest.fixture
def page(cli, write_file, tmp_path):
    edges = "".join(f"hub\t{name}\n" for name in NAMES) + "far\taway\n"
    seeds = write_file("seeds.tsv", f"{NAMES[0]}\t{LABELS[0]}\n{NAMES[1]}\t{LABELS[1]}\n")
    gold = write_file("<i>gold.tsv", f"hub\t{LABELS[0]}\nfar\t{LABELS[0]}\n")
    cli("propagate", write_file("edges.tsv", edges), seeds, "-o", result := tmp_path / "<i>.h5")
    cli("report", result, "-o", tmp_path / "report.html", "--gold", gold)
    return tmp_path / "report.html"


def test_report_has_every_section_and_escapes_names(page):
    text = page.read_text()
    sections = "proportions", "sizes", "gold", "convergence", "entries", "settings"
    assert tuple(re.findall(r'<section id="(.*)">', text)) == sections
    assert escape(NAMES[2]) in text
    assert not [fragment for fragment in (*NAMES[:4], *LABELS, "<i>") if fragment in text]


def test_report_of_tuned_unconverged_run_shows_both(cli, tmp_path):
    case = create_random_case(0, vertex_count=200)
    seeds = Lexicon.from_dict(
        {name: {"AB"[i % 2]: 1} for i, name in enumerate(case.graph.names.to_pylist()[:40])}
    )
    propagate(case.graph, seeds, Settings(max_iter=2)).save(result := tmp_path / "r.h5")
    cli("report", result, "-o", page := tmp_path / "r.html", "--sample", 5)
    for fragment in "stopped before it converged", "40 held-out seeds", "A random sample of 5 ":
        assert fragment in page.read_text()


def test_report_output_equal_to_input_is_refused(cli, solve):
    result = solve()
    assert "replace an input" in cli("report", result, "-o", result, status=2).err


@pytest.fixture
def chunked_result(tmp_path, monkeypatch):
    monkeypatch.setattr(sparse, "CHUNK_ENTRY_COUNT", 20)
    case = create_random_case(1)
    propagate(case.graph, case.seeds, Settings(mu=0.1, lam=0.01)).save(tmp_path / "result.h5")
    return tmp_path / "result.h5"


def test_lexicon_statistics_match_lexicon(chunked_result):
    statistics = LexiconStatistics(chunked_result, 15)
    entries = read_lexicon(chunked_result).to_dict()
    sizes = [len(entries.get(name, {})) for name in read_result(chunked_result).names.to_pylist()]
    histogram = np.bincount(sizes, minlength=len(statistics.labels) + 1)
    assert statistics.size_histogram.tolist() == histogram.tolist()
    masses = [sum(row.get(label, 0) for row in entries.values()) for label in statistics.labels]
    assert statistics.lexicon_mass == pytest.approx(masses)
    counts = [sum(score >= 0.1 for score in row.values()) for row in entries.values()]
    assert statistics.retained_counts[0.1].tolist() == [sum(counts), np.count_nonzero(counts)]
    assert len({name for name, _, _ in statistics.sample}) == 15
    assert all(labels == entries.get(name, {}) for name, _, labels in statistics.sample)


def test_bin_sizes_with_many_labels_keeps_every_vertex(chunked_result):
    statistics = LexiconStatistics(chunked_result, 1)
    statistics.size_histogram = np.r_[np.ones(32, int), 0, 0]
    bins = statistics.bin_sizes()
    assert list(bins.items())[-2:] == [("18–23", 6), ("24–31", 8)]
    assert sum(bins.values()) == 32


def test_precision_recall_curve_integrates_to_prauc(chunked_result):
    lexicon = read_lexicon(chunked_result)
    gold = Lexicon.from_dict(dict.fromkeys(lexicon.to_dict(), lexicon.labels[0]))
    counts = count_matches([(iter_lexicon_chunks(chunked_result), gold)])
    recall, precision = counts.compute_precision_recall_curve()
    assert np.diff(recall, prepend=0) @ precision == pytest.approx(evaluate(lexicon, gold).prauc)


@pytest.fixture
def browser():
    from selenium import webdriver

    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium")
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    disabled_features = "background-networking", "component-update", "sync", "quic", "gpu"
    for flag in ["headless", *(f"disable-{each}" for each in disabled_features)]:
        options.add_argument(f"--{flag}")
    if os.geteuid() == 0:
        options.add_argument("--no-sandbox")
    driver = shutil.which("chromedriver")
    assert driver, "install chromium and chromium-driver"
    with webdriver.Chrome(options, webdriver.ChromeService(driver)) as chromium:
        yield chromium


@pytest.mark.browser
def test_report_in_browser_shows_literal_names_and_filters_rows(page, browser):
    def get_visible_texts(selector):
        return [e.text for e in browser.find_elements("css selector", selector) if e.is_displayed()]

    browser.get(page.as_uri())
    assert browser.title == "<i>.h5 · lexprop report"
    assert sorted(get_visible_texts("#entries td > bdi")) == sorted([*NAMES, "hub", "far", "away"])
    assert sorted(get_visible_texts("#proportions bdi")) == sorted(LABELS)
    assert len(browser.find_elements("css selector", ".plot .line")) == 2
    for query, expected in (
        ("éCLAIR", ["Éclair"]),
        ("</td", [NAMES[2]]),
        ("unreached", ["away", "far"]),
    ):
        search = browser.find_element("id", "search")
        search.clear()
        search.send_keys(query)
        assert get_visible_texts("#entries td > bdi") == expected
        assert get_visible_texts("#match-count") == [f"{len(expected)} of 10 match"]
    browser.set_window_size(400, 800)
    assert browser.execute_script("return document.documentElement.scrollWidth <= innerWidth")
    assert browser.execute_script("return performance.getEntriesByType('resource')") == []
    assert browser.get_log("browser") == []
