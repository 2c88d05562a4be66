import pytest

from hosttree import gpu_server

pytest.register_assert_rewrite("harness", "captures", "enabled", "gpus")


@pytest.fixture
def host(tmp_path):
    """16 CPUs (0-3,8-11 on node 0), and two GPUs and two NICs on each node."""
    return gpu_server(tmp_path / "host", cpus=16, gpus=4, gpu_vectors=2, nic_vectors=4)


@pytest.fixture
def node(tmp_path):
    """An enabled host that has booted."""
    from enabled import Node  # not at the top, which would come before register_assert_rewrite()

    node = Node(tmp_path / "host")
    node.boot()
    return node
