import json
import subprocess

import pytest

from harness import BUILD, TOP, run

PROMTOOL = BUILD / "tools/promtool"


@pytest.mark.parametrize("profile", ["include: gpu-training", "cpu: x", json.dumps({"sysfs": {'/sys/a"b\\{c}é': 1}})])
def test_metrics(host, profile):
    metrics = run("verify", "-", "--root", host.root, "--format=prometheus", stdin=profile,
                  binary=BUILD / "hosttune").out
    assert "hosttune_exit_code" in metrics
    subprocess.run([PROMTOOL, "check", "metrics"], input=metrics, text=True, check=True)


def test_alerts(host, tmp_path):
    metrics = run("verify", "-", "--root", host.root, "--format=prometheus", stdin="memory: {thp: never}",
                  binary=BUILD / "hosttune").out
    series = [line.rsplit(" ", 1) for line in metrics.splitlines()
              if line.startswith(("hosttune_items", "hosttune_exit"))]
    (tmp_path / "test.yml").write_text(json.dumps({"rule_files": [str(TOP / "fleet/prometheus/alerts.yml")], "tests": [{
        "interval": "1m",
        "input_series": [{"series": (name[:-1] + "," if "{" in name else name + "{") + 'instance="gpu17"}',
                          "values": f"{value}+0x30"} for name, value in series],
        "alert_rule_test": [
            {"eval_time": "20m", "alertname": "HosttuneCannotTell", "exp_alerts": []},
            {"eval_time": "20m", "alertname": "HosttuneDrift", "exp_alerts": [{
                "exp_labels": {"instance": "gpu17", "setting": "memory.thp", "status": "drift"},
                "exp_annotations": {"summary": "memory.thp has drifted on gpu17"}}]}]}]}))
    subprocess.run([PROMTOOL, "test", "rules", tmp_path / "test.yml"], check=True)
