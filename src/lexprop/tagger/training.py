"""Train a tagger by any of the four methods, with checkpoints between the joint model's rounds."""

import hashlib
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from lexprop.core.arrow import to_utf8
from lexprop.core.corpus import Corpus
from lexprop.core.graph import Graph
from lexprop.errors import InputError
from lexprop.formats import hdf5
from lexprop.formats.hdf5 import read_columns, write_columns
from lexprop.parallel.memory import check_memory, get_available_bytes
from lexprop.parallel.world import World
from lexprop.progress import log, report_progress
from lexprop.propagation.checkpoint import CheckpointPolicy
from lexprop.tagger.chain import Factors
from lexprop.tagger.crf import Crf, split_weights
from lexprop.tagger.design import FeatureBlock, drop_unused_features, select_tokens
from lexprop.tagger.features import TokenFeatures, TrainingText
from lexprop.tagger.graphs import build_graph, normalise_by_degree, propagate_tags
from lexprop.tagger.joint import JointModel, Regulariser, create_regulariser
from lexprop.tagger.model import Tagger
from lexprop.tagger.settings import TaggerSettings
from lexprop.text.encoder import EncoderFeatures

_FILE_KIND = "tagger checkpoint"
_E_STEP_COUNT, _M_STEP_MAX_ITER, _SUPERVISED_MAX_ITER, _GP_CRF_MAX_ITER = 3, 5, 200, 40
_SUPERVISED_TOL, _FIRST_PASS_TOL = 1e-5, 1e-2


class TaggerCheckpoint(CheckpointPolicy):
    """Where and how often `train_tagger` saves the joint model. It resumes if the file exists.

    Parameters
    ----------
    path
        The checkpoint file. It can be resumed on any number of ranks, and with more rounds.
    every
        The seconds between saves. In a `with` block, SIGUSR1 and SIGTERM also save, and then stop.
    """

    def load(self, text: TrainingText, metadata: dict[str, Any], world: World) -> None:
        """Read the file if it exists, so that another job's is refused before training starts."""
        if metadata["method"] != "joint":
            log.warning("only the joint model has rounds to save, so there is no checkpoint")
            self.__exit__()  # restore the signal handlers: no round will act on a deferred signal
            return
        arrays = *to_utf8(text.corpus.forms), text.corpus.starts, text.tag_ids
        digest = hashlib.sha256(b"".join(array.tobytes() for array in arrays)).hexdigest()
        job = metadata | {"text": digest, "rounds": None}
        self._saved = self.load_if_exists(job, lambda: read_columns(self.path, _FILE_KIND), world)

    def restore_model(self, model: JointModel) -> None:
        """Set `model` to the state that `load` read, if there is one."""
        if self._saved:
            (metadata, columns), self._saved = self._saved, None
            with hdf5.translate_read_errors(self.path):
                factors = Factors(columns["scores"][model.crf.local_tokens], columns["transitions"])
                model.p = model.crf.compute_state(columns["weights"])
                model.q = model.infer_posterior(factors)
                model.step_size, model.history = metadata["eta"], metadata["objective"]

    def save(self, model: JointModel) -> None:
        """Write q, θ, the step size and the objective's history."""
        local_scores, transitions = model.q.factors
        scores = model.crf.gather_rows(local_scores)
        columns = {"weights": model.p.weights, "scores": scores, "transitions": transitions}
        metadata = self.job | {"eta": model.step_size, "objective": model.history}
        self.world.run_on_root(lambda: write_columns(self.path, _FILE_KIND, metadata, columns))


def train_tagger(
    labelled: Corpus,
    unlabelled: Sequence[Corpus] = (),
    settings: TaggerSettings = TaggerSettings(),
    *,
    regulariser: Regulariser | None = None,
    graph: Graph | None = None,
    vectors: np.ndarray | None = None,
    checkpoint: TaggerCheckpoint | None = None,
    world: World | None = None,
) -> Tagger:
    """Train a tagger on labelled and unlabelled sentences. Under MPI, every rank must call this.

    Parameters
    ----------
    labelled, unlabelled
        A null tag in `labelled` marks an unlabelled token. Tags in `unlabelled` are ignored.
    settings
        The method, features and hyperparameters.
    regulariser
        Replaces the joint objective's R. It maps the marginals to a value and its gradient. Their
        rows are all the tokens, labelled first, on every rank. Their columns are the sorted tags.
    graph, vectors
        The graph over the text's trigrams, and the encoder's token vectors, if already computed.
    checkpoint
        Where to save progress, and to resume from.
    world
        The ranks and threads.

    Returns
    -------
    Tagger
        The same model on every rank.

    Raises
    ------
    InputError
        If `labelled` has no tags, the arguments conflict, or the job does not fit in memory.
    """
    world, text = world or World(), TrainingText(labelled, unlabelled)
    tag_count, is_labelled = len(text.tags), text.tag_ids >= 0
    sizes = np.count_nonzero(is_labelled), np.count_nonzero(~is_labelled), tag_count
    log.info("{:,} labelled tokens, {:,} unlabelled, {:,} tags".format(*sizes))
    if settings.method == "joint" and is_labelled.all():
        log.info("with no unlabelled text, the joint model is the CRF")
        settings = replace(settings, method="crf")
    if graph is not None and not graph.names.equals(text.trigrams.names):
        raise InputError("the graph's vertices must be the text's trigrams, in `Trigrams`' order")
    if vectors is not None and settings.encoder is None:
        raise InputError("vectors need the name of their encoder in the settings")
    world.run_on_root(lambda: _check_training_memory(text, settings, world))
    metadata = settings.to_json() | ({"regulariser": "given"} if regulariser else {})
    encoder, encoded = settings.encoder, None
    if encoder and Path(encoder).is_dir():  # tagging may have another working directory
        metadata["encoder"] = str(Path(encoder).resolve())
    if checkpoint:
        checkpoint.load(text, metadata, world)
    if encoder:
        encoded = EncoderFeatures.from_corpus(text.corpus, encoder, vectors, world)
        vectors = encoded.vectors

    def prepare_graph() -> Graph:
        original = graph or build_graph(text, settings.features, vectors, world)
        return normalise_by_degree(original) if settings.weights == "balanced" else original

    if settings.method == "gp":
        return propagate_tags(text, prepare_graph(), metadata, world)
    # NumPy's and SciPy's BLAS threads spin between short calls, and starve all other threads.
    with threadpool_limits(1, "blas"):
        features = build_features(text, settings, world)
        if encoded:
            features.blocks.append(FeatureBlock.from_token_vectors(encoded.vectors))
        weights = _fit_supervised(text, features, settings, _SUPERVISED_TOL, world)
        if settings.method != "crf":
            crf = Crf(features.blocks, text.corpus.starts, tag_count, settings, world)
        if settings.method == "gp-crf":
            teacher = propagate_tags(text, prepare_graph(), metadata, world)
            predicted = teacher.compute_factors(text.corpus).scores.argmax(axis=1)
            weights = crf.fit_tags(np.where(is_labelled, text.tag_ids, predicted), _GP_CRF_MAX_ITER)
        elif settings.method == "joint":
            if regulariser is None:
                regulariser = create_regulariser(text, prepare_graph(), settings, crf, weights)
            model = JointModel(crf, regulariser, text.tag_ids, weights)
            _run_rounds(model, settings.rounds, checkpoint)
            weights, metadata["objective"] = model.p.weights, model.history
    rows, transitions = split_weights(weights, tag_count, settings.order)
    raw_weights = encoded.convert_to_raw_weights(rows[-len(encoded.mean) :]) if encoded else None
    tables = features.build_score_tables(rows)
    return Tagger(metadata, text.tags, text.labelled_words, tables, transitions, raw_weights)


def _check_training_memory(text: TrainingText, settings: TaggerSettings, world: World) -> None:
    tag_count, max_length = len(text.tags), int(np.diff(text.corpus.starts).max())
    state_count = tag_count**settings.order
    bytes_per_thread = state_count * (128 * max_length + 64 * tag_count)
    bytes_per_tag = 48 * len(text.tag_ids) + 500 * len(text.trigrams.words) + 100 * state_count
    required = world.node_size * (world.threads * bytes_per_thread + tag_count * bytes_per_tag)
    subject = f"{tag_count:,} tags at order {settings.order} and sentences of {max_length:,} tokens"
    remedy = "check that the tag column does not hold ids or lemmas"
    check_memory(subject, required, get_available_bytes(), remedy)


def build_features(text: TrainingText, settings: TaggerSettings, world: World) -> TokenFeatures:
    """Build the features. The default set includes the tags that a first-pass CRF predicts."""
    if settings.features == "paper":
        return TokenFeatures.create_paper(text)
    features = TokenFeatures.create_default(text, None, world)
    first_order = replace(settings, order=1)
    crf = Crf(features.blocks, text.corpus.starts, len(text.tags), first_order, world)
    weights = _fit_supervised(text, features, first_order, _FIRST_PASS_TOL, world)
    return TokenFeatures.create_default(text, crf.predict_marginals(weights), world)


def _fit_supervised(
    text: TrainingText, features: TokenFeatures, settings: TaggerSettings, tol: float, world: World
) -> np.ndarray:
    """Return the weights that fit the labelled sentences. Features that they lack get 0."""
    tokens, tag_count = slice(text.labelled_starts[-1]), len(text.tags)
    pruned = [drop_unused_features(select_tokens(block, tokens)) for block in features.blocks]
    crf = Crf([block for block, _ in pruned], text.labelled_starts, tag_count, settings, world)
    fitted = crf.fit_tags(text.tag_ids[tokens], _SUPERVISED_MAX_ITER, tol).reshape(-1, tag_count)
    is_used = np.concatenate([mask for _, mask in pruned])
    is_used = np.pad(is_used, (0, len(fitted) - is_used.sum()), constant_values=True)  # transitions
    weights = np.zeros((len(is_used), tag_count), np.float32)
    weights[is_used] = fitted
    return weights.ravel()


def _run_rounds(model: JointModel, round_count: int, checkpoint: TaggerCheckpoint | None) -> None:
    if checkpoint:
        checkpoint.restore_model(model)
    if completed_count := len(model.history) - 1:
        log.info("resuming after round %d", completed_count)
    with report_progress("training", max(0, round_count - completed_count)) as advance:
        for _ in range(completed_count, round_count):
            model.run_e_step(_E_STEP_COUNT)
            model.run_m_step(_M_STEP_MAX_ITER)
            advance(note=f"J = {model.history[-1]:.7g}")
            if checkpoint:
                checkpoint.save_if_due(lambda: checkpoint.save(model))
    initial, *by_round = model.history
    log.info(f"J went from {initial:.7g} to {by_round[-1]:.7g} in {len(by_round)} rounds")
