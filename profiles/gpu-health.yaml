version: 1
description: Checks NVIDIA GPUs, their driver and their fabric; writes nothing

devices:
  gpu:
    # Without it, a flipped bit spoils a run and nobody is told.
    ecc: true
    # A GPU that is short of cooling or power slows every rank that waits for it.
    throttled: false
    # Only a warning, since a healthy GPU under full load is held down by its power limit.
    clocks: {value: max, severity: warn}
    # A link that trained narrow usually means a badly seated card.
    link_width: max

nvidia:
  # On an NVSwitch board, CUDA does not start until the fabric is up.
  fabric_manager: {value: auto, required: false}
  # Without it, traffic between nodes goes through host memory. Only a warning, since not every job spans nodes.
  gpudirect_rdma: {value: true, required: false, severity: warn}
  # The driver's own reports of failing memory, links and boards.
  xid: auto

overrides:
  # Behind NVSwitches every link is wired, and every GPU reaches every other.
  - when: {device: nvswitch}
    devices:
      gpu:
        nvlinks: max
        p2p: true
