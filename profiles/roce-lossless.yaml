# Sources:
#   [doRoCE]    NVIDIA/doroce-linux, doRoCE.sh
#   [mlnx_qos]  Mellanox/mlnx-tools, python/mlnx_qos
#   [Thor]      Juniper's validated design for AMD clusters, "DCQCN configuration for RDMA Traffic on NICs"
#
# The switches must give DSCP 26 priority 3, with PFC and ECN. No host can tell whether they do, so auto never picks this.
version: 1
description: Lossless RoCE on priority 3, for switches that are set up the same

devices:
  roce:
    qos:
      # A routed packet has no VLAN tag to carry its priority. [doRoCE]
      trust: dscp
      # It is what NVIDIA's and Broadcom's own tools give RoCE. [mlnx_qos] [Thor]
      dscp: {26: 3}
      # A full buffer stops that priority's sender, and drops nothing. [doRoCE] [Thor]
      pfc: [3]
      # Senders slow down before that has to happen. [Thor]
      ecn: [3]
    # DSCP 26, marked as fit for ECN. Where the driver has no such switch, give jobs NCCL_IB_TC=106. [doRoCE]
    traffic_class: 106
    # The same for programs that use the connection manager, on any driver. [doRoCE]
    roce_tos: 106

overrides:
  - when: {device: roce}
    # roce_tos is this module's.
    modules: {rdma_cm: loaded}
