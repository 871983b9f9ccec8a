"""Build a nearest-neighbour graph over a corpus's trigram types."""

from lexprop.core.graph import Graph
from lexprop.errors import InputError
from lexprop.graph.neighbours import find_nearest_rows, from_neighbours
from lexprop.parallel.world import World
from lexprop.text.trigram_features import compute_class_features, compute_paper_features
from lexprop.text.trigrams import Trigrams
from lexprop.text.word_features import WordFeatures


def trigram_graph(
    trigrams: Trigrams,
    k: int = 8,
    features: str = "default",
    world: World | None = None,
    *,
    words: WordFeatures | None = None,
) -> Graph:
    """Join each trigram to its nearest by cosine. Under MPI, every rank must call this.

    Parameters
    ----------
    trigrams
        The vertices, from `Trigrams.of`.
    k
        The number of neighbours of each trigram.
    features
        `default`, for the classes of the context words, or `paper`, for Das and Smith's features.
    world
        The ranks and threads.
    words
        The word features of `trigrams`, if they have already been computed.

    Returns
    -------
    Graph
        The whole graph, on every rank, in the order of `trigrams`.

    Raises
    ------
    InputError
        If `features` is unknown.
    """
    if features not in ("default", "paper"):
        raise InputError(f"unknown features {features!r}; choose default or paper")
    world = world or World()
    # On one rank, because another's processor might round differently.
    rows = world.run_on_root(
        lambda: (
            compute_paper_features(trigrams)
            if features == "paper"
            else compute_class_features(trigrams, words)
        )
    )
    settings = {"builder": "trigrams", "features": features, "k": k}
    neighbours, cosines = find_nearest_rows(rows, k, world)
    return from_neighbours(trigrams.names, neighbours, cosines, settings=settings, world=world)
