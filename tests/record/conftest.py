import contextlib
import os
import shutil
import signal
import subprocess

import pytest
from record_rig import RECORDING, await_that
from support.adb_device import Device
from support.adb_server import AdbServer


@pytest.fixture(scope="module")
def listening():
    server = AdbServer()
    yield server
    server.close()


@pytest.fixture(autouse=True)
def own_surroundings(tmp_path, monkeypatch, listening):
    """No test can reach a real adb server, or take itself for a rank of the job that runs it."""
    (tmp_path / "here").mkdir()
    monkeypatch.chdir(tmp_path / "here")
    monkeypatch.setenv("ADB_SERVER_SOCKET", listening.socket_name)
    for name in list(os.environ):
        if name.startswith(("ANDROID_", "SLURM_", "PMI", "OMPI_", "MV2_", "PALS_", "FLUX_", "ALPS_", "JSM_")):
            monkeypatch.delenv(name)


@pytest.fixture
def plug_in(tmp_path, listening):
    """Connects a device. After the test, no process may be left on it."""
    if not shutil.which("adb"):
        pytest.skip("needs adb")

    def connect(serial="phone", **options):
        listening.devices.append(Device(tmp_path / serial, RECORDING, serial, **options))
        return listening.devices[-1]

    yield connect
    # The stand-in recorder polls with a short `sleep`, which outlives it for a moment when a signal ends it.
    with contextlib.suppress(AssertionError):
        await_that(lambda: not any(device.processes() for device in listening.devices), seconds=2)
    left = [pid for device in listening.devices for pid in device.processes()]
    listening.devices.clear()
    for pid in left:
        with contextlib.suppress(ProcessLookupError):
            os.kill(pid, signal.SIGKILL)
    assert left == []


@pytest.fixture
def device(plug_in):
    return plug_in()


@pytest.fixture
def bystander():
    with subprocess.Popen(["sleep", "100"]) as process:
        yield process
        process.kill()
