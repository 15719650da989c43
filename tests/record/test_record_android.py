"""Recording on a device: the real adb client against a stand-in server."""

import os
import signal
from pathlib import Path

import pytest
from record_rig import RECORDING, await_that
from support.adb_device import SIMPLEPERF, write_script
from support.tool import needs, run

DEFAULTS = ["-g", "-f", "1000", "--trace-offcpu", "-e", "cpu-clock"]


def android(*arguments, **options):
    return run("record", "--android", *arguments, **options)


def options_of(device):
    """What follows `record -o FILE --start_profiling_fd 3`."""
    return device.arguments()[7:]


def make_ndk(folder, abi, script=SIMPLEPERF):
    write_script(folder / "simpleperf" / "bin" / "android" / abi / "simpleperf", script)
    return folder


@pytest.mark.parametrize("root", ["shell", "aosp", "magisk", "adb"])
def test_a_timed_recording_with_each_way_to_root(plug_in, root):
    device = plug_in(root=root)
    done = android("--duration", "0.05", "-o", "new/runs")
    assert done.stdout == "new/runs/perf-0.data\n" and "warning" not in done.stderr
    assert os.listdir("new/runs") == ["perf-0.data"]
    assert Path("new/runs/perf-0.data").read_bytes() == RECORDING
    assert options_of(device) == ["--duration", "0.05", *DEFAULTS, "-a"]
    assert (device.files(), device.restarts) == ([], root == "adb")


def test_thirty_seconds_by_default_and_a_warning_if_it_is_less(device):
    device.turn("hasty")
    assert "ended early" in android().stderr
    assert options_of(device)[:2] == ["--duration", "30"]
    assert os.listdir() == ["perf-0.data"]


@pytest.mark.parametrize("kind", ["old", pytest.param("android_tools", marks=needs("mksh", "toybox"))])
def test_other_shells(plug_in, kind):
    device = plug_in(root="aosp", android_tools=kind == "android_tools")
    device.old = kind == "old"
    (device.temporary / "a b.dump").write_text("side")
    android("--start")
    assert device.is_recording()
    assert android("--stop", "--pull", "/data/local/tmp/a *").stderr == ""
    assert (Path("perf-0.data").read_bytes(), Path("a b.dump").read_text()) == (RECORDING, "side")
    android("--start")
    android("--reset")
    assert device.files() == ["a b.dump"]


def test_the_command_runs_between_the_start_signal_and_the_stop(device):
    device.turn("slow")
    script = f"test -f {device.knobs}/running && cat"
    assert android("--", "sh", "-c", script, input=b"mine\n").stdout == "mine\nperf-0.data\n"
    assert Path("perf-0.data").read_bytes() == RECORDING
    assert options_of(device) == [*DEFAULTS, "-a"]


def test_numbers_go_on_from_the_highest_or_the_index(device):
    Path("perf-9.data").write_bytes(b"PERFILE2 earlier")
    Path("perf-2.data").write_bytes(b"PERFILE2 earlier")
    assert android("--repeat", "2", "true").stdout.split() == ["perf-10.data", "perf-11.data"]
    assert android("--repeat", "2", "--index", "1", "true").stdout.split() == ["perf-1.data", "perf-2.data"]
    earlier = {path.name for path in Path().iterdir() if path.read_bytes() != RECORDING}
    assert earlier == {"perf-2.data.old", "perf-9.data"}


def test_a_failed_command_keeps_its_recording_and_is_not_repeated(device):
    assert "sh exited with code 7" in android("--repeat", "3", "sh", "-c", "exit 7", status=1).stderr
    assert (os.listdir(), device.files()) == (["perf-0.data"], [])


def test_an_app_needs_no_root_and_its_files_come_through_run_as(plug_in):
    device = plug_in(root="adb")
    (device.root / "app" / "jit-1.dump").write_text("private")
    android("--start", "--app", "org.example.app")
    android("--stop", "--pull", "jit-*.dump")
    assert options_of(device) == [*DEFAULTS[:-1], "cpu-clock:u", "--app", "org.example.app"]
    assert (device.arguments()[1], device.restarts) == ("uid=2000", 0)
    assert Path("jit-1.dump").read_text() == "private"


def test_an_app_among_simpleperfs_options_is_known_too(device):
    (device.root / "app" / "jit-1.dump").write_text("private")
    android("--simpleperf-options", "-g --app org.example.app", "--pull", "jit-*.dump", "true")
    assert Path("jit-1.dump").read_text() == "private"


def test_a_command_may_be_what_launches_the_app(device):
    device.turn("no_app")
    script = f"cd {device.knobs}; rm no_app; until [ -s $(echo ../tmp/*/started) ]; do sleep 0.02; done"
    done = android("--app", "org.example.app", "--", "sh", "-c", script)
    assert "not running" in done.stderr
    assert Path("perf-0.data").read_bytes() == RECORDING


def test_an_app_that_never_runs(device):
    device.turn("no_app")
    assert "never started" in android("--app", "org.example.app", "true", status=1).stderr
    assert (os.listdir(), device.files()) == ([], [])


@pytest.mark.parametrize("root", ["aosp", "magisk"])
def test_words_reach_the_device_as_they_were_given(plug_in, root):
    device = plug_in(root=root)
    given = """-a --x "it's" 'a "b" $HOME' \\; `id` '' * é"""
    android("--simpleperf-options", given, "true")
    assert options_of(device) == ["-a", "--x", "it's", 'a "b" $HOME', ";", "`id`", "", "*", "é"]
    android("--simpleperf-options", "-f 99", "--app", "a'; b $(c) %s", "true")
    assert options_of(device) == ["--app", "a'; b $(c) %s", "-f", "99"]


def test_side_files(plug_in):
    device = plug_in(root="magisk")
    names = ["jit-1.dump", "jit-it's $(x) \\n.dump", "-marker;1.txt"]
    (device.temporary / "more").mkdir()
    for name in [*names, "other", "perf-0.data", "more/jit-1.dump"]:
        (device.temporary / name).write_text(name)
        (device.temporary / name).chmod(0o600)
    before = device.files()
    patterns = ["jit-*.dump", "-marker;[0-9].t?t", "perf-*", "more/*", "none; echo *"]
    done = android(*(f"--pull=/data/local/tmp/{pattern}" for pattern in patterns), "true")
    assert {path.name: path.read_bytes() for path in Path().iterdir()} == {
        "perf-0.data": RECORDING,
        **{name: name.encode() for name in names},
    }
    assert done.stderr.count("name is taken") == 2 and "matches /data/local/tmp/none; echo *" in done.stderr
    assert device.files() == before


@pytest.mark.parametrize(("machine", "abi"), [("aarch64", "arm64"), ("armv8l", "arm"), ("i686", "x86")])
def test_the_ndks_simpleperf_for_the_abi_is_pushed(plug_in, tmp_path, monkeypatch, machine, abi):
    device = plug_in(machine=machine)
    monkeypatch.setenv("ANDROID_NDK_HOME", str(make_ndk(tmp_path / "an ndk", abi)))
    assert android("true").stderr == ""
    assert device.arguments()[0].startswith(str(device.temporary))
    assert device.files() == []


def test_the_devices_own_simpleperf_stands_in(device, tmp_path):
    ndk = make_ndk(tmp_path / "ndk", "arm64", "echo CANNOT LINK EXECUTABLE >&2; exit 1")
    assert "CANNOT LINK EXECUTABLE" in android("--ndk", ndk, "true").stderr
    assert device.arguments()[0] == str(device.tools / "simpleperf")


def test_serial_picks_the_device(plug_in):
    first, second = plug_in("first"), plug_in("second")
    assert "several devices are connected: first, second" in android("--start", status=1).stderr
    android("--serial", "second", "true")
    assert (first.commands, os.listdir()) == ([], ["perf-0.data"])
    assert second.arguments()


def test_start_and_stop(plug_in):
    device = plug_in(root="magisk")
    assert "not recording" in android("--stop", status=1).stderr
    android("--start")
    assert options_of(device) == [*DEFAULTS, "-a"]
    assert "already recording" in android("--start", status=1).stderr
    assert "already recording" in android("true", status=1).stderr
    assert device.is_recording()
    assert android("--stop", "-o", "out", "--index", "4").stderr == ""
    assert Path("out/perf-4.data").read_bytes() == RECORDING
    assert all(command.startswith("su -c") for command in device.commands if "kill" in command)
    assert device.files() == []


def test_stop_warns_of_an_early_end(device):
    android("--start", "--duration", "0.01")
    await_that(lambda: not device.processes())
    assert "ended early" in android("--stop").stderr
    assert Path("perf-0.data").read_bytes() == RECORDING


def test_reset_clears_only_what_is_ours(device):
    (device.temporary / "perf.data").write_text("someone else's")
    assert "nothing" in android("--reset").stderr
    android("--start")
    android("--reset")
    assert (device.files(), os.listdir()) == (["perf.data"], [])
    await_that(lambda: not device.processes())


@pytest.mark.parametrize("action", ["--stop", "--reset"])
def test_a_process_that_has_taken_the_recorders_id_is_spared(device, bystander, action):
    android("--start")
    os.kill(device.recorder_pid(), signal.SIGTERM)
    await_that(lambda: not device.processes())
    (noted,) = device.temporary.glob("*/pid")
    noted.write_text(f"{bystander.pid} 1\n")
    android(action)
    assert (bystander.poll(), device.files()) == (None, [])
