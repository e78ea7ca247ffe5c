import ipaddress
import os
import re
import subprocess
from pathlib import Path

import psutil
import pytest

from tests.deployment.processes import have_ended

SCRIPT = Path(__file__).parents[2] / "scripts" / "local-cluster"


def local_cluster(action, state):
    ports = {"LOCAL_CLUSTER_PORT": "0", "LOCAL_CLUSTER_UI_PORT": "0"}
    environment = os.environ | ports | {"LOCAL_CLUSTER_DIR": str(state)}
    return subprocess.run([SCRIPT, action], env=environment, capture_output=True, text=True)


def is_loopback(address):
    return ipaddress.ip_address(address.removeprefix("::ffff:")).is_loopback


@pytest.mark.slow
def test_a_master_and_two_workers_listen_on_loopback_until_stopped(tmp_path):
    try:
        started = local_cluster("start", tmp_path)
        assert re.fullmatch(r"spark://127\.0\.0\.1:[1-9]\d+\n", started.stdout), started.stderr
        daemons = [psutil.Process(int(file.read_text())) for file in tmp_path.glob("*.pid")]
        assert len(daemons) == 3
        for daemon in daemons:
            servers = [each for each in daemon.net_connections() if each.status == "LISTEN"]
            assert servers
            assert all(is_loopback(server.laddr.ip) for server in servers)
        assert "Stop it first" in local_cluster("start", tmp_path).stderr
    finally:
        local_cluster("stop", tmp_path)
    assert have_ended(daemons)


def test_a_recorded_id_that_now_names_another_process_is_spared(tmp_path):
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as bystander:
        (tmp_path / "master.pid").write_text(str(bystander.pid))
        assert local_cluster("stop", tmp_path).returncode == 0
        assert bystander.poll() is None
    assert not (tmp_path / "master.pid").exists()
