"""NVIDIA's driver on a generated host, with tests/support/nvml.c for its library."""

from harness import BUILD, EMULATED, REPORT_SCHEMA, run

HEALTHY = dict(handle="", persistence=1, power=700000, power_range="200000 700000", ecc="1 1", mig="0 0",
               links="1 " * 18, events=1, clocks="1980 1980 1755 1755", utilization="0 0", fabric="0 0")
OPEN_DRIVER = "NVRM version: NVIDIA UNIX Open Kernel Module for x86_64  580.65.06  Release Build\nGCC version:  12.2.0"


def addresses(host):
    return [address for address, path in host.paths.items() if host.read(f"{path}/class") == "0x030200"]


def set_gpu(host, address, **files):
    host.fill(f"nvml/0000{address.upper()}", **files)


def add_driver(host):
    host.fill("proc/driver/nvidia", version=OPEN_DRIVER, params="ResmanDebugLevel: 0\nRmProfilingAdminOnly: 1")
    host.write("dev/kmsg", "5,0,0,-;Linux version 6.1.0")
    for minor, address in enumerate(addresses(host)):
        host.write(f"proc/driver/nvidia/gpus/{address}/information",
                   f"Model: \t\t H100\nGPU UUID: \t GPU-{minor:04}abcd-1111\nDevice Minor: \t {minor + 900}")
        set_gpu(host, address, **HEALTHY)
    return host


def live(host, *arguments, env=None, library=True, **options):
    """Without --root, but with the tree in place of this machine's files. Only for verbs that read."""
    return run(*arguments, **options, env={
        "FAULT_ROOT": str(host.root), "NVML_STANDIN": str(host / "nvml"),
        "LD_LIBRARY_PATH": f"{EMULATED or BUILD}/nvml" if library else ""} | (env or {}))


def verify(host, profile, *arguments, code=0, **options):
    result = live(host, "verify", "-", "--format=json", *arguments, stdin=profile, **options)
    assert result.code == code, result
    REPORT_SCHEMA.validate(result.json)
    return result
