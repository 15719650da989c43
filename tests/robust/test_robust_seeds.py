"""The fuzzer's targets still build, and each still takes all of its seeds through all of its jobs."""

import subprocess

import pytest
from robust_samples import MAKERS, needs_compilers, write_seeds
from support.tool import BINARY

REPLAY = BINARY.parent / "fuzz" / "replay"
pytestmark = [needs_compilers, pytest.mark.skipif(not REPLAY.exists(), reason="needs a build with PERFLOOM_TESTS")]


def replay(*arguments):
    return subprocess.run([REPLAY, *arguments], capture_output=True, text=True, timeout=120, check=False)


def test_every_target_has_seeds():
    assert sorted(replay().stderr.split(":")[1].split()) == sorted(MAKERS)


@pytest.mark.parametrize("target", MAKERS)
def test_seeds_are_taken_and_junk_is_not(tmp_path, target):
    (tmp_path / "junk").write_bytes(b"junk\0")
    done = replay(target, tmp_path / "junk", *write_seeds(target, tmp_path))
    assert done.returncode == 1 and done.stderr.endswith(f"{tmp_path / 'junk'} is refused\n"), done.stderr
