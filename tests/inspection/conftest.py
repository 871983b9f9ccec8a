import pytest


@pytest.fixture
def solve(cli, write_file, tmp_path):
    """Solve with fixed parameters, from tables written as `cell cell;cell cell`."""

    def solve_tables(edges="x a 9;x m 1;m b 1;c d 1;d e 1", seeds="a A;b B", options=()):
        paths = [
            write_file(f"{name}.tsv", text.replace(" ", "\t").replace(";", "\n"))
            for name, text in (("edges", edges), ("seeds", seeds))
        ]
        cli(
            "propagate", *paths, "-o", tmp_path / "result.h5", "--mu", 0.01, "--lambda", 0, *options
        )
        return tmp_path / "result.h5"

    return solve_tables
