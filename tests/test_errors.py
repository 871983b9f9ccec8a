from concurrent.futures import ThreadPoolExecutor

import pytest

from lexprop.errors import InputError, format_parameter, use_parameter_formatter


def format_flag(name, value):
    return f"--{name} {value}"


@pytest.mark.parametrize(
    ("value", "expected"), [(None, "top"), (2, "top=2"), (0, "top=0"), ("all", "top='all'")]
)
def test_format_parameter_by_default_uses_python_syntax(value, expected):
    assert format_parameter("top", value) == expected


def test_format_parameter_in_nested_blocks_uses_innermost_formatter():
    with use_parameter_formatter(format_flag):
        with use_parameter_formatter(lambda name, value: name.upper()):
            assert format_parameter("top", 2) == "TOP"
        assert format_parameter("top", 2) == "--top 2"


def test_format_parameter_after_exception_uses_previous_formatter():
    with pytest.raises(InputError), use_parameter_formatter(format_flag):
        raise InputError
    assert format_parameter("top", 2) == "top=2"


def test_format_parameter_on_pool_thread_uses_callers_formatter():
    with use_parameter_formatter(format_flag), ThreadPoolExecutor(1) as pool:
        assert pool.submit(format_parameter, "top", 2).result() == "--top 2"


@pytest.mark.parametrize(
    ("line", "expected"), [(3, "seeds.tsv, line 3: no label"), (None, "seeds.tsv: no label")]
)
def test_input_error_at_location_names_file_and_line(line, expected):
    assert str(InputError.at("seeds.tsv", line, "no label")) == expected
