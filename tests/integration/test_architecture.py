"""The rules on which package may import which."""

import ast
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
# Each package may import only those before it.
LAYERS = [
    "formatting", "errors", "progress", "core", "parallel", "text", "formats", "graph", "objective",
    "solvers", "propagation", "describe", "inspection", "expansion", "tagger", "frames", "interop",
    "cli", "__main__", "__init__",
]  # fmt: skip


def iter_imports(package):
    """Yield (importing module, imported name) pairs, including imports inside functions."""
    for path in (ROOT / package).rglob("*.py"):
        module = ".".join(path.relative_to(ROOT / package).with_suffix("").parts)
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.Import):
                yield from ((module, alias.name) for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                assert node.level == 0, f"{module} has a relative import"
                yield from ((module, f"{node.module}.{alias.name}") for alias in node.names)


def get_layer_index(name):
    package = name.partition(".")[0]
    assert package in LAYERS, f"{package} is missing from LAYERS"
    return LAYERS.index(package)


def test_packages_import_only_lower_layers():
    internal_imports = [
        (module, name.removeprefix("lexprop."))
        for module, name in iter_imports("src/lexprop")
        if name.startswith("lexprop.")
    ]
    assert len(internal_imports) > 100
    for module, name in internal_imports:
        assert get_layer_index(name) <= get_layer_index(module), f"{module} imports {name}"


@pytest.mark.parametrize(("library", "package"), [("mpi4py", "parallel"), ("duckdb", "formats")])
def test_library_is_imported_by_one_package(library, package):
    modules = [module for module, name in iter_imports("src/lexprop") if name.startswith(library)]
    assert {module.split(".")[0] for module in modules} == {package}


def test_kernels_import_only_numerical_libraries():
    names = {name.split(".")[0] for _, name in iter_imports("kernels/lexprop_kernels")}
    assert names - sys.stdlib_module_names == {"lexprop_kernels", "llvmlite", "numba", "numpy"}
