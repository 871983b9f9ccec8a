"""Das and Smith's Table 3 on FrameNet 1.5, and its default model on FrameNet 1.7."""

import json
from collections import Counter, defaultdict

from inputs import get_framenet_paths
from pages import write_table

from lexprop import Corpora, FrameExperiment, FrameSettings, Lexicon
from lexprop.frames.similarity import find_senses

MODELS = ["ujsf-l12", "ngf-l2", "nklf-me", "ugf-l2", "ugf-l1", "ugf-l12", "ujsf-l2", "ujsf-l1"]
PUBLISHED_ROWS = [
    ["the paper's supervised", "", "23.08 / 46.62", "82.97 / 90.51", "", ""],
    ["the paper's `ujsf-l12`", "", "42.67 / 65.29", "83.60 / 91.12", "45,544", ""],
]


def build_wordnet_lexicon(fold, wordnet):
    """Build a baseline with no graph: the frames of seeds in a target's or adjacent synsets."""
    synset_frames = defaultdict(Counter)
    for seed, counts in fold.context_scores.counts.to_dict().items():
        for rank, key in enumerate(find_senses(seed, wordnet), 1):
            synset_frames[key].update(
                {f: n / sum(counts.values()) / rank for f, n in counts.items()}
            )
    votes = {target: Counter() for target in fold.context_scores.targets}
    for target, frames in votes.items():
        for rank, key in enumerate(find_senses(target, wordnet), 1):
            for adjacent in {key, *(other for _, other in wordnet.synsets[key].pointers)}:
                frames.update({f: score / rank for f, score in synset_frames[adjacent].items()})
    return Lexicon.from_dict(votes)


def format_accuracies(credits):
    return [" / ".join(f"{100 * row.mean():.2f}" for row in rows) for rows in credits]


def measure_accuracy(args):
    variants = {f"`{name}`": FrameSettings(name) for name in MODELS[1 : 2 if args.quick else None]}
    variants[f"`{MODELS[0]}`, half the entries"] = FrameSettings(MODELS[0], max_entries=22_500)
    write_accuracy_table(args, "frames-accuracy", "1.5", variants, PUBLISHED_ROWS)
    write_accuracy_table(args, "frames-accuracy-1.7", "1.7", {}, [])


def write_accuracy_table(args, table_name, release, variants, published_rows):
    corpora = Corpora(*get_framenet_paths(args), None if args.quick else release)
    experiment = FrameExperiment(corpora)
    supervised, default = experiment.score_lexicons(None, None), experiment.evaluate()
    print(json.dumps(default.to_json()))  # the page also quotes the tuned settings and p-values

    def format_row(name, credits, entry_count=None):
        p_value = default.credits.compute_p_values(credits)["hidden_exact"]
        size = "" if entry_count is None else f"{entry_count:,}"
        p_text = "" if credits is default.credits else f"{p_value:.4f}"
        return name, *format_accuracies(credits), size, p_text

    def iter_rows():
        folds = experiment.held_out, experiment.test
        lexicons = (build_wordnet_lexicon(fold, corpora.wordnet) for fold in folds)
        yield format_row("supervised: no lexicon", supervised)
        yield format_row("WordNet relatives, no graph", experiment.score_lexicons(*lexicons))
        yield format_row(f"`{MODELS[0]}`", default.credits, default.entry_count)
        for name, settings in variants.items():
            evaluation = experiment.evaluate(settings)
            yield format_row(name, evaluation.credits, evaluation.entry_count)
        yield from published_rows

    held_out, unknown, total = (f"{credit.shape[1]:,}" for credit in supervised)
    header = "", f"{held_out} hidden targets", f"{unknown} unknown test targets", f"all {total}"
    write_table(args.docs, table_name, [*header, "entries", "p"], iter_rows())
