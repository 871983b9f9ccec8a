import numpy as np
from conftest import run_patched_command
from problems import FIXED_OPTIONS, read_measures, write_case
from reference import create_random_case


def test_halo_exchange_in_several_messages_matches_one_process(cli, tmp_path):
    case, output = create_random_case(1, vertex_count=101), tmp_path / "out.h5"
    command = "propagate", *write_case(case, tmp_path), *FIXED_OPTIONS, "-o", output
    cli(*command)
    expected = read_measures(case, output)
    patch = "import lexprop.parallel.halo as halo; halo.MAX_MESSAGE_BYTES = 100"
    assert run_patched_command(3, patch, *command).status == 0
    np.testing.assert_allclose(read_measures(case, output), expected, atol=1e-5)
