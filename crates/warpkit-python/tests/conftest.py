"""Runs a test that asks for `library` on each array library that is here, and skips the others."""

import numpy as np
import pytest
from support import LIBRARIES, load


@pytest.fixture(params=LIBRARIES)
def library(request):
    return load(request.param)


@pytest.fixture
def torch():
    return load("torch_gpu").module


@pytest.fixture
def cupy():
    return load("cupy").module


@pytest.fixture(autouse=True)
def _quiet_references():
    with np.errstate(all="ignore"):
        yield
