"""A cross build for aarch64, under QEMU."""

import os
import platform

import pytest
from installing import RECORDING, output
from support.tool import BINARY, ROOT, run

BUILD = BINARY.parent / "aarch64"
JOBS = str(os.cpu_count())

pytestmark = pytest.mark.skipif(platform.machine() == "aarch64", reason="the other tests run on it natively")


@pytest.fixture(scope="module")
def emulated():
    """Unoptimised, which builds three times as fast."""
    output(ROOT / "scripts" / "get-sysroot", "arm64", BUILD / "sysroot")
    toolchain = f"-DCMAKE_TOOLCHAIN_FILE={ROOT}/cmake/aarch64.cmake"
    flags = ["-DCMAKE_BUILD_TYPE=None", "-DPERFLOOM_TESTS=ON", "-DPERFLOOM_WERROR=ON", "-DCMAKE_RULE_MESSAGES=OFF"]
    output("cmake", "-S", ROOT, "-B", BUILD, toolchain, *flags)
    output("cmake", "--build", BUILD, "--parallel", JOBS)
    return ["qemu-aarch64", "-L", BUILD / "sysroot", BUILD / "perfloom"]


def test_the_unit_tests_pass(emulated):
    count = len(list((ROOT / "tests" / "unit").glob("test_*.c")))
    assert f"0 tests failed out of {count}" in output("ctest", "--output-on-failure", "--parallel", JOBS, cwd=BUILD)


def test_the_manual_page_is_the_same(emulated):
    assert (BUILD / "perfloom.1").read_text() == run("--manual").stdout


def test_the_report_is_the_same(emulated):
    examples = ROOT / "examples"
    assert output(*emulated, *RECORDING, cwd=examples) == run(*RECORDING, cwd=examples).stdout
