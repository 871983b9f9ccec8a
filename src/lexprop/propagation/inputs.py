"""A graph, seeds and a prior, validated and distributed over the ranks."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

from scipy.sparse import csr_array

from lexprop.core.graph import GraphSource
from lexprop.core.lexicon import Lexicon
from lexprop.errors import InputError
from lexprop.objective.fidelity import match_prior, match_seeds
from lexprop.objective.models import get_model
from lexprop.parallel.local_graph import LocalGraph
from lexprop.parallel.world import World
from lexprop.propagation.memory_budget import MemoryBudget, check_graph_fits, select_batch_size
from lexprop.propagation.settings import Settings
from lexprop.solvers.selection import check_device

type Prior = Lexicon | Iterable[Lexicon] | None


@dataclass(frozen=True, repr=False)
class Inputs:
    """One rank's inputs, which any number of solves can use."""

    local_graph: LocalGraph
    seeds: Lexicon  # those that name a vertex, on every rank
    unmatched_seed_count: int
    budget: MemoryBudget
    prior: csr_array | None = None  # with a row for each owned vertex

    @property
    def world(self) -> World:
        return self.local_graph.world

    @property
    def labels(self) -> tuple[str, ...]:
        return self.seeds.labels


def check_accepts_prior(model: str, prior: Prior) -> None:
    if prior is not None and not get_model(model).accepts_prior:
        raise InputError(f"{model} takes no prior: use a ugf or ujsf model")


def prepare_inputs(
    graph: GraphSource, seeds: Lexicon, settings: Settings, prior: Prior, world: World
) -> Inputs:
    if prior is None and settings.prior_weight is not None:
        raise InputError("a prior weight was given, but no prior")
    check_accepts_prior(settings.model, prior)
    check_device(settings.device, world)
    budget = MemoryBudget.from_settings(settings, world)
    check_graph_fits(graph, budget, world)
    local_graph = LocalGraph(graph, world)
    matched = match_seeds(seeds, local_graph, settings.counts)
    inputs = Inputs(local_graph, matched, len(seeds.names) - len(matched.names), budget)
    plan_label_batches(inputs, settings)  # refuse what cannot fit before reading a long prior
    if prior is None:
        return inputs
    chunks = [prior] if isinstance(prior, Lexicon) else prior
    return replace(inputs, prior=match_prior(chunks, local_graph, matched.labels))


def plan_label_batches(inputs: Inputs, settings: Settings, first_label: int = 0) -> list[range]:
    """Split the labels from `first_label` on into batches that fit in memory."""
    count, prior_nnz = len(inputs.labels), 0 if inputs.prior is None else inputs.prior.nnz
    size = select_batch_size(inputs.local_graph, count, prior_nnz, settings, inputs.budget)
    return [range(start, min(start + size, count)) for start in range(first_label, count, size)]
