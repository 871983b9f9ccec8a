"""He, Gillenwater and Taskar's experiment: ten languages, each with 100 labelled sentences."""

from functools import cached_property, partial
from itertools import pairwise
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
from harness import chain_rows, load_or_measure
from inputs import prepare_corpus, prepare_tagger_split, run_reference_scorer
from pages import write_table

from lexprop import TaggerSettings, World, evaluate_tags, read_corpus, train_tagger
from lexprop.tagger.graphs import build_paper_graph
from lexprop.text.encoder import compute_token_vectors
from lexprop.text.trigrams import Trigrams

LANGUAGES = ("en", "de", "es", "pt", "da", "sl", "sv", "el", "it", "nl")
ENCODER = "FacebookAI/xlm-roberta-base"
SYSTEMS = {
    "crfsuite": None,
    "paper-gp": TaggerSettings.paper(method="gp"),
    "paper-gp-crf": TaggerSettings.paper(method="gp-crf"),
    "paper-crf": TaggerSettings.paper(method="crf"),
    "paper-joint": TaggerSettings.paper(),
    "paper-joint-refined": TaggerSettings.paper(
        weights="balanced", regulariser="jensen-shannon", lam=3.0, sharpness=0.3
    ),
    "default-crf": TaggerSettings("crf"),
    "default-joint": TaggerSettings(),
    "encoder-joint": TaggerSettings(encoder=ENCODER),
}
PUBLISHED_SYSTEMS = "paper-gp", "paper-gp-crf", "paper-crf", "paper-joint"
COMPARED_SYSTEMS = sorted(name for name in SYSTEMS if "gp" not in name)


def list_sentences(corpus):
    words = corpus.forms.to_pylist()
    return [tuple(words[start:stop]) for start, stop in pairwise(corpus.starts)]


class Language:
    """A treebank. Its samples only reorder the sentences, so they share a graph and vectors."""

    def __init__(self, args, code):
        self.args, self.code = args, code

    @cached_property
    def corpus(self):
        return read_corpus(prepare_corpus(self.args, self.code))

    @cached_property
    def graph(self):
        return build_paper_graph(Trigrams.of([self.corpus]), World())

    def load_vectors(self, *corpora):
        path = self.args.work / f"vectors-{self.code}-{Path(ENCODER).name}.npy"
        if not path.exists():
            np.save(path, compute_token_vectors(self.corpus, ENCODER).astype(np.float16))
        rows = np.split(np.load(path), self.corpus.starts[1:-1])
        vectors = dict(zip(list_sentences(self.corpus), rows, strict=True))
        return np.vstack([vectors[words] for corpus in corpora for words in list_sentences(corpus)])

    def load_or_measure_error(self, system, sample):
        directory = prepare_tagger_split(self.args, self.code, sample)
        measure = partial(self.measure_error, SYSTEMS[system], directory)
        return load_or_measure(self.args, f"{directory.name}/{system}", measure)

    def measure_error(self, settings, directory):
        if settings is None:
            return run_reference_scorer(self.args, "tagger-crfsuite", directory).json["error"]
        labelled = read_corpus(directory / "labelled.conllu", "upos")
        text = read_corpus(directory / "unlabelled.conllu")
        graph = self.graph if settings.features == "paper" else None
        vectors = self.load_vectors(labelled, text) if settings.encoder else None
        tagger = train_tagger(labelled, [text], settings, graph=graph, vectors=vectors)
        tagged = tagger.tag(text, vectors=None if vectors is None else vectors[-len(text.forms) :])
        return evaluate_tags(tagged.tags, read_corpus(directory / "gold.conllu", "upos")).error


def plot_errors(errors, codes, path):
    figure, axes = plt.subplots(figsize=(9, 4.2), layout="constrained")
    for (system, row), marker in zip(errors.items(), "xv^soDsoPso", strict=False):
        fill = "none" if system.startswith("paper") else "full"
        axes.plot([*codes, "mean"], row, marker, fillstyle=fill, label=system)
    axes.set(ylabel="token error (%)", ylim=(0, None))
    axes.axvline(len(codes) - 0.5, color="grey", linewidth=0.5)
    axes.grid(axis="y", alpha=0.3)
    figure.legend(loc="outside right center", frameon=False)
    figure.savefig(path, dpi=100)


def write_error_table(args, table, systems, sample_count):
    """Write each system's mean token error in each language. Return those, and the codes."""
    codes = LANGUAGES[: 1 if args.quick else None]
    languages, errors = [Language(args, code) for code in codes], {}

    def iter_rows(system):
        means = [
            np.mean([language.load_or_measure_error(system, n) for n in range(sample_count)])
            for language in languages
        ]
        errors[system] = [*means, np.mean(means)]
        yield system, *(f"{error:.2f}" for error in errors[system])

    write_table(args.docs, table, ["system", *codes, "mean"], chain_rows(iter_rows, systems))
    return errors, codes


def compare_systems(args):
    # The encoder's row needs the extra `encoder`, and a download.
    systems = [name for name in COMPARED_SYSTEMS if not (args.quick and "encoder" in name)]
    write_error_table(args, "tagger-errors", systems, sample_count=1)


def reproduce_paper(args):
    sample_count = 1 if args.quick else 3
    errors, codes = write_error_table(args, "tagger-paper", PUBLISHED_SYSTEMS, sample_count)
    plot_errors(errors, codes, args.docs / "tagger.png")
