"""Each command's arguments and its Python equivalent. A job may read previous jobs' outputs."""

from collections.abc import Callable
from typing import NamedTuple

from inputs import LAMBDA, MU

import lexprop as lp
from lexprop.describe import describe_file
from lexprop.formats.corpus import read_corpus_file
from lexprop.formats.export import export_edges, export_lexicon
from lexprop.formats.tagged_file import write_tagged
from lexprop.formats.vector_file import read_vectors
from lexprop.graph.edges import read_edges
from lexprop.graph.order import reorder
from lexprop.graph.vectors import from_vectors
from lexprop.tagger.evaluation import evaluate_tagged_file

TEXT, SEEDS, GRAPH, RESULT = "text.conllu", "seeds.tsv", "graph.h5", "result.h5"


class Job(NamedTuple):
    arguments: str
    function: Callable[[], object]
    uses_ranks: bool = False  # whether it divides its work among MPI ranks
    comparison: tuple[str, ...] = ()  # another library's name, function and arguments


def write_reordered_graph(path, graph):
    lp.write_graph(path, reorder(graph))


def tag_file():
    source = read_corpus_file("unlabelled.conllu")
    write_tagged("tagged.conllu", source, lp.Tagger.load("tagger.h5").tag(source.corpus).tags)


JOBS = {
    "`seeds`": Job(
        "seeds gold.conllu --column upos -o types.tsv",
        lambda: lp.write_lexicon(
            "types.tsv", lp.corpus_seeds(lp.read_corpus("gold.conllu", "upos"))
        ),
    ),
    "`graph trigrams`": Job(
        f"graph trigrams {TEXT} -o {GRAPH}",
        lambda: write_reordered_graph(
            GRAPH, lp.trigram_graph(lp.Trigrams.of([lp.read_corpus(TEXT)]))
        ),
    ),
    "`export` of a graph": Job(
        f"export {GRAPH} -o edges.tsv", lambda: export_edges(GRAPH, "edges.tsv")
    ),
    "`graph edges`": Job(
        "graph edges edges.tsv -o other.h5",
        lambda: lp.write_graph("other.h5", read_edges("edges.tsv")),
        comparison=("pandas with SciPy", "comparison.pandas_tables:count_edges", "edges.tsv"),
    ),
    "`graph vectors`": Job(
        "graph vectors vectors.npy -o other.h5",
        lambda: write_reordered_graph("other.h5", from_vectors(*read_vectors("vectors.npy"))),
        comparison=("scikit-learn", "comparison.neighbours:count_edges", "vectors.npy"),
    ),
    "`info`": Job(f"info {GRAPH}", lambda: describe_file(GRAPH)),
    "`tune`": Job(
        f"tune {GRAPH} {SEEDS}",
        lambda: lp.tune(lp.load_graph(GRAPH), lp.read_lexicon(SEEDS)),
        uses_ranks=True,
    ),
    "`propagate`": Job(
        f"propagate {GRAPH} {SEEDS} --mu {MU} --lambda {LAMBDA} -o {RESULT}",
        lambda: lp.propagate(
            lp.load_graph(GRAPH), lp.read_lexicon(SEEDS), lp.Settings(mu=MU, lam=LAMBDA)
        ).save(RESULT),
        uses_ranks=True,
    ),
    "`junto`": Job("junto junto.ini", lambda: lp.run_junto("junto.ini"), uses_ranks=True),
    "`expand`": Job(
        f"expand {TEXT} {SEEDS} -o expanded.h5",
        lambda: lp.expand(lp.read_corpus(TEXT), lp.read_lexicon(SEEDS)).save("expanded.h5"),
        uses_ranks=True,
        comparison=("logistic regression", "comparison.reference_scorer:run_classifier", "."),
    ),
    "`lookup`": Job(
        "lookup expanded.h5 jury galloped", lambda: lp.lookup("expanded.h5", ["jury", "galloped"])
    ),
    "`export` of a result": Job(
        f"export {RESULT} -o lexicon.tsv", lambda: export_lexicon(RESULT, "lexicon.tsv")
    ),
    "`evaluate`": Job(
        "evaluate lexicon.tsv gold.tsv",
        lambda: lp.evaluate(lp.read_lexicon("lexicon.tsv"), lp.read_lexicon("gold.tsv")),
        comparison=(
            "the reference scorer",
            "comparison.reference_scorer:score_files",
            "lexicon.tsv",
            "gold.tsv",
        ),
    ),
    "`explain`": Job(
        f"explain {RESULT} 'the jury said'",
        lambda: lp.explain(lp.Solved.load(RESULT), "the jury said"),
    ),
    "`suggest`": Job(f"suggest {RESULT}", lambda: lp.suggest(lp.Solved.load(RESULT))),
    "`report`": Job(f"report {RESULT} -o page.html", lambda: lp.write_report(RESULT, "page.html")),
    "`tagger train`": Job(
        "tagger train --labelled labelled.conllu --unlabelled unlabelled.conllu -o tagger.h5",
        lambda: lp.train_tagger(
            lp.read_corpus("labelled.conllu", "upos"), [lp.read_corpus("unlabelled.conllu")]
        ).save("tagger.h5"),
        uses_ranks=True,
        comparison=(
            "CRFsuite, with no unlabelled text",
            "comparison.crfsuite:train_model",
            "labelled.conllu",
            "crf",
        ),
    ),
    "`tagger tag`": Job(
        "tagger tag tagger.h5 unlabelled.conllu -o tagged.conllu",
        tag_file,
        comparison=(
            "CRFsuite",
            "comparison.crfsuite:tag_file",
            "crf",
            "unlabelled.conllu",
            "other.conllu",
        ),
    ),
    "`tagger evaluate`": Job(
        "tagger evaluate tagged.conllu gold.conllu",
        lambda: evaluate_tagged_file("tagged.conllu", "gold.conllu"),
    ),
}
