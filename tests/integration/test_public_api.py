"""Every public name has a NumPy-style docstring. Ruff checks its sections' content."""

import inspect
import re

import pytest

import lexprop


@pytest.mark.parametrize("name", sorted(set(lexprop.__all__) - {"InputError"}))
def test_public_name_documents_its_parameters_or_attributes(name):
    member = getattr(lexprop, name)
    sections = set(re.findall(r"^(\w+)\n-+$", inspect.getdoc(member), re.MULTILINE))
    assert sections & ({"Parameters", "Attributes"} if inspect.isclass(member) else {"Parameters"})
