"""perfloom.android.Recorder, against the stand-in device."""

import importlib
from pathlib import Path

import pytest
from record_rig import RECORDING
from support import package


@pytest.fixture
def perfloom():
    if not package.IS_BUILT:
        pytest.skip(package.NOT_BUILT)
    return importlib.import_module("perfloom")


def test_start_and_stop(perfloom, device):
    perfloom.android.Recorder(simpleperf_options="-f 99 -a").start()
    assert device.processes() and device.arguments()[-3:] == ["-f", "99", "-a"]
    with pytest.raises(perfloom.WrongStateError, match="already recording"):
        perfloom.android.Recorder().start()
    assert perfloom.android.Recorder("runs").stop(index=4) == Path("runs/perf-4.data")
    assert Path("runs/perf-4.data").read_bytes() == RECORDING and device.files() == []
    with pytest.raises(perfloom.WrongStateError, match="not recording"):
        perfloom.android.Recorder().stop()


def test_a_block_is_saved_even_if_it_fails(perfloom, device):
    recorder = perfloom.android.Recorder("runs")
    with recorder:
        assert device.processes()
    with pytest.raises(ZeroDivisionError), recorder:
        1 / 0  # noqa: B018
    assert recorder.recordings == [Path("runs/perf-0.data"), Path("runs/perf-1.data")]
    assert all(path.read_bytes() == RECORDING for path in recorder.recordings)


def test_a_failure_to_stop_does_not_hide_the_blocks_own(perfloom, device):
    with pytest.raises(KeyError) as raised, perfloom.android.Recorder() as recorder:
        recorder.reset()
        raise KeyError
    assert "not recording" in raised.value.__notes__[0]


def test_no_device(perfloom, plug_in):
    with pytest.raises(perfloom.NoDeviceError):
        perfloom.android.Recorder().start()
