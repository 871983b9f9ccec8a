"""The `graph` commands, which build a graph file."""

from argparse import ArgumentParser, ArgumentTypeError, Namespace
from typing import TYPE_CHECKING

from lexprop.cli.options import (
    Commands,
    add_command,
    add_output_option,
    parse_count,
    parse_size,
    run_on_root,
)
from lexprop.parallel.world import World
from lexprop.progress import log

if TYPE_CHECKING:
    from lexprop.core.graph import Graph


def add_graph_commands(commands: Commands) -> Commands:
    """Add the group of builders, and return it so that more can be added."""
    summary = "build a graph from edges, text, vectors or FrameNet"
    group = commands.add_parser("graph", help=summary, description=f"B{summary[1:]}.")
    builders = group.add_subparsers(title="sources", metavar="SOURCE", required=True)
    _add_edges_command(builders)
    _add_vectors_command(builders)
    return builders


def _parse_graph_path(text: str) -> str:
    if text.lower().removesuffix(".gz").endswith((".tsv", ".csv", ".txt", ".parquet")):
        remedy = "`lexprop export` converts it to a table"
        raise ArgumentTypeError(f"a graph is written as HDF5, not as {text!r}; {remedy}")
    return text


def add_graph_output_option(parser: ArgumentParser) -> None:
    add_output_option(parser, "G.h5", "the graph file", _parse_graph_path)


def add_order_option(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--order",
        choices=("partition", "greedy", "none"),
        default="partition",
        help="the order of the vertices: for the smallest halos (the default); by a faster method "
        "that is as good on one rank; or the input's, which takes the least memory",
    )


def save_graph(graph: Graph, args: Namespace, world: World) -> None:
    """Reorder `graph` by `--order`, and write it to `--output`."""
    from lexprop.formats.graph_file import write_graph
    from lexprop.graph.order import reorder

    world.run_on_root(lambda: write_graph(args.output, reorder(graph, args.order, world)))
    world.run_on_root(lambda: log_graph_size(args.output))


def log_graph_size(path: str) -> None:
    from lexprop.formats.graph_file import GraphFile

    with GraphFile(path) as graph:
        log.info(f"wrote {path}: {graph.vertex_count:,} vertices, {graph.edge_count:,} edges")
        if graph.edge_count == 0:
            log.warning("the graph has no edges, so no label can spread over it")


def _add_edges_command(commands: Commands) -> None:
    summary = "store a table of edges, or a matrix, as a graph file"
    example = "lexprop graph edges edges.tsv -o graph.h5"
    parser = add_command(commands, "edges", summary, example, _run_edges)
    add = parser.add_argument
    add("edges", metavar="EDGES", help="source, target and an optional weight; or .mtx, or .npz")
    add_graph_output_option(parser)
    add("--names", metavar="FILE", help="one per line, for the rows of a matrix")
    description = "such as 2G (default: what the job has); a larger table is sorted on disk"
    add("--memory", type=parse_size, metavar="SIZE", help=description)
    add_order_option(parser)


@run_on_root
def _run_edges(args: Namespace, world: World) -> None:
    from lexprop.graph.edges import convert_edges
    from lexprop.parallel.memory import get_available_bytes

    memory = args.memory or get_available_bytes()
    convert_edges(args.edges, args.output, memory, args.order, args.names, world)
    log_graph_size(args.output)


def _add_vectors_command(commands: Commands) -> None:
    summary = "join each vector to its nearest neighbours"
    example = "lexprop graph vectors glove.txt -o graph.h5 --k 10"
    parser = add_command(commands, "vectors", summary, example, _run_vectors)
    add = parser.add_argument
    add("vectors", metavar="VECTORS", help=".npy, word2vec or GloVe text, or a table")
    add_graph_output_option(parser)
    add("--names", metavar="FILE", help="for .npy: one name per line (default: 0, 1, 2, ...)")
    add("--k", type=parse_count, default=10, help="neighbours of each vector (10)")
    add("--metric", choices=("cosine", "euclidean"), default="cosine", help="(default: cosine)")
    add("--mutual", action="store_true", help="join only mutual nearest neighbours")
    add("--exact", action="store_true", help="use no approximate index, however many the vectors")
    add_order_option(parser)


def _run_vectors(args: Namespace, world: World) -> None:
    from lexprop.formats.atomic import check_writable
    from lexprop.formats.vector_file import read_vectors
    from lexprop.graph.vectors import from_vectors

    world.run_on_root(lambda: check_writable(args.output, args.vectors, args.names))
    names, vectors = world.run_on_root(lambda: read_vectors(args.vectors, args.names))
    graph = from_vectors(
        names, vectors, args.k, args.metric, world, mutual=args.mutual, exact=args.exact
    )
    save_graph(graph, args, world)
