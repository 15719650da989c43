"""Each thing that goes wrong on a device has its own message, loses nothing, and leaves nothing that it need not."""

import contextlib
import os
import re
import signal
from pathlib import Path

import pytest
from record_rig import RECORDING, await_line, await_pid, await_that, is_alive, running
from support.tool import run


def failure(*arguments):
    return run("record", "--android", *arguments, status=1).stderr


def test_no_adb(monkeypatch):
    monkeypatch.setenv("PATH", os.getcwd())
    assert "apt install adb" in failure()


def test_devices_that_cannot_be_used(plug_in):
    assert "no device is connected" in failure()
    device = plug_in()
    assert "no device has that serial" in failure("--serial", "other")
    device.state = "unauthorized"
    assert "is unauthorised" in failure()
    device.state = "offline"
    assert "is offline" in failure()
    assert os.listdir() == []


def test_no_root(plug_in):
    device = plug_in(root=None)
    assert re.search("no root.*--app", failure(), re.S)
    assert device.files() == []


def test_no_simpleperf_for_the_abi(plug_in, tmp_path):
    device = plug_in(machine="riscv64")
    (device.tools / "simpleperf").unlink()
    assert re.search("no simpleperf for the ABI riscv64.*android/riscv64/simpleperf", failure("--ndk", tmp_path))
    assert device.files() == []


def test_what_can_be_known_is_checked_before_the_device_is_touched(device):
    Path("file").write_text("text")
    Path("perf-3.data").write_text("notes")
    assert "command not found" in failure("--", "no-such-program")
    assert "no-ndk" in failure("--ndk", "no-ndk")
    assert "file/runs" in failure("-o", "file/runs")
    assert "overwritten" in run("record", "--android", "--index=2", "--repeat=2", status=2).stderr
    assert device.commands == []


def test_a_recorder_that_refuses(device):
    device.turn("refuse", "Package x doesn't exist or isn't debuggable/profileable.\nstarted=yes\x1b[2J")
    said = failure("--app", "x", "--", "touch", "ran")
    assert re.search(r"recorder failed.*isn't debuggable/profileable.*\\x1B.*\n.*manifest", said)
    assert (os.listdir(), device.files()) == ([], [])


def test_a_recorder_that_fails_at_the_end(device):
    device.turn("crash")
    assert re.search("recorder failed.*No space left", failure("true"))
    assert (os.listdir(), device.files()) == (["perf-0.data.failed"], [])


def test_earlier_recordings_outlive_a_new_one_and_a_failure(device):
    Path("perf-1.data").write_text("PERFILE2 earlier")
    run("record", "--android", "--index=1", "true")
    device.turn("crash")
    assert "kept as perf-1.data.failed" in failure("--index=1", "true")
    assert (Path("perf-1.data").read_bytes(), Path("perf-1.data.old").read_text()) == (RECORDING, "PERFILE2 earlier")


def test_a_kill_ends_the_command_and_the_recorder(device):
    with running("record", "--android", "--", "sh", "-c", "sleep 100 & echo $! > child; wait") as process:
        child = await_pid("child")
        process.kill()
        process.communicate(timeout=60)
    assert not is_alive(child) and not is_alive(device.recorder_pid())
    run("record", "--android", "--stop")
    assert Path("perf-0.data").read_bytes() == RECORDING


@pytest.mark.parametrize(
    ("pull", "cause"), [("refused", "denied"), ("short", "bytes arrived"), ("dropped", "was lost")]
)
def test_a_failed_pull_leaves_the_recording_and_says_where(device, pull, cause):
    device.pull = pull
    said = failure("true")
    assert cause in said and "--stop" in said
    assert Path(device.to_host(re.search(r"left on the device as (\S+)", said)[1])).read_bytes() == RECORDING
    assert os.listdir() == []
    device.pull, device.state = "whole", "device"
    assert run("record", "--android", "--stop").stderr == ""
    assert (Path("perf-0.data").read_bytes(), device.files()) == (RECORDING, [])


@pytest.mark.parametrize(("step", "remedy"), [("uname", "--reset"), ("running=yes", "--stop")])
def test_a_lost_link_says_how_to_go_on(device, step, remedy):
    device.drops_at = step
    assert re.search(f"link to the device was lost.*\n.*{remedy}", failure("true"))
    device.state = "device"
    run("record", "--android", remedy)
    assert (os.listdir(), device.files()) == (["perf-0.data"] * (remedy == "--stop"), [])


def test_reset_ends_a_recorder_that_ignores_signals(device):
    device.turn("no_app")
    device.turn("deaf")
    run("record", "--android", "--start", "--app", "org.example.app")
    run("record", "--android", "--reset")
    assert not is_alive(device.recorder_pid())
    await_that(lambda: not device.processes())


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupt_saves_the_recording_and_cleans_up(device, number):
    with running("record", "--android", "--repeat", "3") as process:
        await_line(process, "recording for 30")
        os.killpg(process.pid, number)
        assert process.wait(60) == -number
    assert (os.listdir(), device.files()) == (["perf-0.data"], [])


def test_an_interrupt_ends_the_commands_children_too(device):
    with running("record", "--android", "--", "sh", "-c", "sleep 100 & echo $! > child; wait") as process:
        child = await_pid("child")
        process.send_signal(signal.SIGINT)
        assert process.wait(60) == -signal.SIGINT
    assert not is_alive(child)
    assert (Path("perf-0.data").read_bytes(), device.files()) == (RECORDING, [])


def test_an_interrupt_before_the_start_signal(device):
    device.turn("no_app")
    with running("record", "--android", "--app", "org.example.app") as process:
        await_line(process, "not running")
        process.send_signal(signal.SIGINT)
        assert process.wait(60) == -signal.SIGINT
    assert (os.listdir(), device.files()) == ([], [])
    await_that(lambda: not device.processes())


def test_a_second_interrupt_gives_up_and_says_what_is_left(device):
    device.drops_at, device.stalls = "running=yes", True
    with running("record", "--android") as process:
        await_line(process, "recording for 30")
        process.send_signal(signal.SIGINT)
        assert device.stalled.wait(60)
        process.send_signal(signal.SIGINT)
        assert "left on the device" in process.communicate(timeout=60)[1]
    run("record", "--android", "--stop")
    assert os.listdir() == ["perf-0.data"]


def test_a_restart_of_adbd_is_named_as_the_cause(device):
    run("record", "--android", "--start")
    for number in signal.SIGSTOP, signal.SIGKILL:
        for pid in device.processes():
            with contextlib.suppress(ProcessLookupError):
                os.kill(pid, number)
    said = run("record", "--android", "--stop", status=1).stderr
    assert "restart of adbd" in said and "free space" not in said
