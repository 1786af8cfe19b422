import pytest

from benchmarks.simulated_world import record_world


@pytest.fixture(scope="session")
def world(tmp_path_factory):
    return record_world(
        tmp_path_factory.mktemp("world"), objects=3, frames=2, transformations=("ROT3D", "MIX")
    )


@pytest.fixture(scope="session")
def cache(tmp_path_factory):
    return tmp_path_factory.mktemp("cache")
