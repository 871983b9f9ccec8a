"""The package's public names and declared dependencies. `.ci/wheel` tests real installs."""

import ast
import re
import subprocess
import sys
import tomllib
from importlib.metadata import packages_distributions
from pathlib import Path

import lexprop

ROOT = Path(__file__).parents[2]


def test_import_is_silent_and_loads_no_heavy_module():
    code = """
import sys, lexprop
assert not {"numba", "mpi4py", "numpy", "sklearn"} & set(sys.modules)
lexprop.propagate
assert "mpi4py" not in sys.modules
"""
    process = subprocess.run([sys.executable, "-c", code], capture_output=True)
    assert process.stdout + process.stderr == b""
    assert process.returncode == 0


def test_every_public_name_resolves():
    assert [getattr(lexprop, name).__name__ for name in lexprop.__all__] == lexprop.__all__


def iter_imported_packages(path):
    for node in ast.walk(ast.parse(path.read_bytes())):
        if isinstance(node, ast.Import):
            yield from (alias.name.split(".")[0] for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield node.module.split(".")[0]


def test_every_imported_library_is_declared():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    extras = project["optional-dependencies"]
    optional = [r for name in extras.keys() - {"dev", "benchmarks"} for r in extras[name]]
    declared = {re.match(r"[\w-]+", r)[0].lower() for r in project["dependencies"] + optional}
    sources = [*ROOT.glob("src/**/*.py"), *ROOT.glob("kernels/**/*.py")]
    imported = {name for path in sources for name in iter_imported_packages(path)}
    imported -= {"pandas", "networkx"}  # imported only to convert their own objects
    distributions = packages_distributions()
    for name in imported - sys.stdlib_module_names - {"lexprop", "lexprop_kernels"}:
        providers = {each.lower().replace("_", "-") for each in distributions.get(name, [name])}
        assert declared & providers, name
