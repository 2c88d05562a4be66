import pytest

from hosttree import gpu_server
from images import install


@pytest.fixture
def host(tmp_path):
    return install(gpu_server(tmp_path / "host", cpus=4, gpus=2, gpu_vectors=1, nic_vectors=1))
