"""From a corpus and seeds to a lexicon: build the graph, train a prior, tune and propagate."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import h5py
import numpy as np

from lexprop.core.arrow import match_names
from lexprop.core.corpus import Corpus
from lexprop.core.graph import Graph
from lexprop.core.lexicon import Lexicon
from lexprop.core.result import Cut, LexiconCounts, Result, count_entries, prune_result
from lexprop.core.sparse import scale_rows, scatter_rows
from lexprop.errors import InputError, format_parameter
from lexprop.expansion.features import TokenFeatures
from lexprop.expansion.pooling import average_by_word, build_word_graph, sum_by_word
from lexprop.expansion.prior import drop_unseeded_labels, reweight_edges, train_priors
from lexprop.expansion.seeds import MatchedSeeds
from lexprop.formats.atomic import StrPath
from lexprop.formats.result_file import write_graph_link, write_result
from lexprop.graph.order import reorder
from lexprop.graph.trigrams import trigram_graph
from lexprop.objective.models import MODELS
from lexprop.parallel.world import World
from lexprop.progress import log
from lexprop.propagation.grid import create_grid
from lexprop.propagation.inputs import prepare_inputs
from lexprop.propagation.propagate import apply_min_precision, propagate
from lexprop.propagation.settings import TUNING_TOL, Settings
from lexprop.propagation.solution import Solution
from lexprop.propagation.tuning import Tuning, search_settings
from lexprop.propagation.validation import Validation, score_trial
from lexprop.text.decompositions import project_pca
from lexprop.text.encoder import EncoderFeatures
from lexprop.text.trigrams import Trigrams
from lexprop.text.word_features import WordFeatures

_ENCODER_DIMENSION = 256
_MAX_TRIGRAMS_PER_WORD = 5  # of a held-out seed, or a few frequent words would dominate the score


@dataclass(frozen=True, repr=False)
class Expanded:
    """What `expand` returns. Under MPI, every rank must call `save` and `lexicon`.

    Attributes
    ----------
    solution
        The solve over trigrams, with its settings and their held-out scores.
    unit
        What the lexicon lists: `word` or `trigram`.
    """

    solution: Solution
    unit: str
    _seeds: MatchedSeeds

    def lexicon(self) -> Lexicon:
        """Return the pruned lexicon, on every rank."""
        return prune_result(*self._pool_words()) if self.unit == "word" else self.solution.lexicon()

    def save(self, path: StrPath) -> LexiconCounts:
        """Write an `.h5` result file or a lexicon table, and return the lexicon's counts."""
        if self.unit == "trigram":
            return self.solution.save(path)
        world, graph = self.solution.inputs.world, self.solution.inputs.local_graph.graph
        result, cut = self._pool_words()
        targets = world.stream_to_root(self._iter_targets(), sum_by_word)
        result = replace(result, prior=targets.scores)
        sizes = {"vertices": len(result.names), "seeds": len(self._seeds)}
        settings = self.solution.summary | sizes | {"graph": graph.settings, "unit": "word"}

        def write_provenance(file: h5py.File) -> None:
            self.solution.write_history(file)
            write_graph_link(file, path, build_word_graph(graph))

        world.run_on_root(lambda: write_result(path, [result], settings, cut, write_provenance))
        return count_entries(result, cut)

    def _pool_words(self) -> tuple[Result, Cut]:
        """Return the words' scores, and the pruning that remains to be applied to them."""
        cut, world = self.solution.cut, self.solution.inputs.world
        # Only trigrams have a mass, and `min_score` was measured on the unit of the seeds.
        trigram_cut, word_cut = Cut(min_mass=cut.min_mass), replace(cut, min_mass=0.0)
        if self._seeds.unit == "trigram":
            trigram_cut = replace(trigram_cut, min_score=cut.min_score)
            word_cut = replace(word_cut, min_score=0.0)
        chunks = (prune_result(chunk, trigram_cut) for chunk in self.solution.iter_chunks())
        words = world.stream_to_root(chunks, average_by_word)
        word_seeds = self._seeds.to_word_lexicon()
        rows, seed_rows = match_names(words.names, word_seeds.names)
        seeds = scatter_rows(word_seeds.scores[seed_rows], rows, len(words.names))
        measures, reached = words.scores.astype(np.float32), np.ones(len(words.names), bool)
        return Result(words.names, words.labels, measures, seeds, reached), word_cut

    def _iter_targets(self) -> Iterator[Lexicon]:
        """Yield each trigram's weighted fidelity target: its seed, or else its prior."""
        for chunk in self.solution.iter_chunks():
            weights = np.where(chunk.is_seed, 0, self.solution.summary["prior_weight"])
            yield Lexicon(chunk.names, chunk.labels, chunk.seeds + scale_rows(chunk.prior, weights))

    def __repr__(self) -> str:
        return f"Expanded({self.unit}s, {self.solution!r})"


def expand(
    corpus: Corpus,
    seeds: Lexicon | Mapping[Any, Any],
    settings: Settings = Settings(),
    *,
    context: Sequence[Corpus] = (),
    unit: str | None = None,
    k: int = 8,
    encoder: str | None = None,
    cut: Cut = Cut(),
    min_precision: float | None = None,
    world: World | None = None,
) -> Expanded:
    """Label every word or trigram of a corpus. Under MPI, every rank must call this.

    Parameters
    ----------
    corpus
        The text to label. Its tags are ignored.
    seeds
        A `Lexicon`, `{name: label}` or `{name: {label: score}}`, of words or trigrams.
    settings, cut, min_precision, world
        As for `propagate`.
    context
        More text to learn from, which is not labelled.
    unit
        What the lexicon lists: `word` or `trigram`. By default, what most seeds name.
    k
        The number of nearest neighbours of each trigram.
    encoder
        The name or directory of a Hugging Face model, whose token vectors are added as features.

    Returns
    -------
    Expanded
        The lexicon, with the solve that produced it.

    Raises
    ------
    InputError
        If no seed occurs in the corpus, `unit` is unknown, or the model accepts no prior.
    """
    if unit not in (None, "word", "trigram"):
        raise InputError(f"unknown unit {unit!r}; choose word or trigram")
    if not MODELS[settings.model].accepts_prior:
        remedy = f"use {format_parameter('model', 'ugf-l1')}"
        raise InputError(f"expand trains a prior, which {settings.model} does not accept: {remedy}")
    seeds = seeds if isinstance(seeds, Lexicon) else Lexicon.from_dict(seeds)
    world = world or World()
    trigrams = Trigrams.of([corpus], context)
    matched = MatchedSeeds.from_lexicon(trigrams, seeds)
    unit = unit or matched.unit
    log.info(f"{len(corpus.forms):,} tokens, {len(matched):,} {matched.unit}s as seeds")
    vectors = _encode_tokens([corpus, *context], encoder, world) if encoder else None
    words = world.run_on_root(lambda: WordFeatures.from_trigrams(trigrams))
    graph = trigram_graph(trigrams, k, world=world, words=words)
    graph = world.run_on_root(lambda: reorder(graph))

    features = TokenFeatures(trigrams, words, len(matched), vectors)
    tuning_prior, prior = train_priors(features, matched, world)
    tuning = _tune_settings(graph, matched, tuning_prior, settings, unit, world)
    log.info(tuning.format_summary())
    if min_precision is not None:
        cut = apply_min_precision(cut, tuning, min_precision)

    graph, vertex_seeds = reweight_edges(graph, prior), matched.to_vertex_lexicon()
    prior = drop_unseeded_labels(prior, vertex_seeds)
    solution = propagate(graph, vertex_seeds, tuning.best, prior=prior, cut=cut, world=world)
    return Expanded(replace(solution, tuning=tuning), unit, matched)


def _encode_tokens(corpora: list[Corpus], encoder: str, world: World) -> np.ndarray:
    vectors = EncoderFeatures.from_corpus(Corpus.concatenate(corpora), encoder, None, world).vectors
    return world.run_on_root(lambda: project_pca(vectors, _ENCODER_DIMENSION))


def _tune_settings(
    graph: Graph, seeds: MatchedSeeds, prior: Lexicon, settings: Settings, unit: str, world: World
) -> Tuning:
    """Tune on the held-out seeds, on which `prior` was not trained."""
    training, held_out = seeds.validation_split
    graph, vertex_seeds = reweight_edges(graph, prior), training.to_vertex_lexicon()
    prior = drop_unseeded_labels(prior, vertex_seeds)
    inputs = prepare_inputs(graph, vertex_seeds, settings, prior, world)
    if held_out is None:  # the seeds may cover many vertices, but the prior was trained on them all
        return Tuning(create_grid(inputs, settings).get_default(), ())
    tuning = search_settings(inputs, settings, held_out.to_vertex_lexicon(_MAX_TRIGRAMS_PER_WORD))
    if "trigram" in (unit, seeds.unit):
        return tuning
    # Report one trial: the best setting, scored on words instead of trigrams.
    best, gold = replace(tuning.best, solver="auto", tol=TUNING_TOL), held_out.to_word_lexicon()
    words = average_by_word([Validation(inputs, held_out.to_vertex_lexicon()).predict(best)])
    rows, gold_rows = match_names(words.names, gold.names)
    trial = score_trial(best, words.select_rows(rows), gold.select_rows(gold_rows))
    return replace(tuning, trials=(trial,))
