"""Stacks that `simpleperf record --no-unwind` left raw, in a library that was mapped from an APK."""

import zipfile

import pytest
from support.simpleperf_data import META
from unwind_rig import ARM64, CUT, JUNK, StackRecording, from_main, inside, library, needs_toolchain, plain, stacks

pytestmark = needs_toolchain
APK, MEMBER = "/data/app/org.example-1/base.apk", "lib/arm64-v8a/libgame.so"


@pytest.mark.parametrize("place", ["apk", "apk at its path", "library", "binary_cache", "nowhere"])
def test_the_library_is_found_under_symfs(tmp_path, place):
    built, symfs = library(tmp_path / "built.so", ARM64, {"draw": plain(ARM64, 2)}), tmp_path / "symfs"
    recorded_id = built.build_id.ljust(20, b"\0")
    recording = StackRecording(ARM64)
    recording.features[META] = b"clockid\0perf\0"
    built.map_into(recording, f"{APK}!/{MEMBER}")
    recording.build_id(f"{APK}!/{MEMBER}", recorded_id, sized=False)
    recording.snapshot(inside(built, "draw"), [JUNK, *from_main(built)])
    names = {
        "apk": "base.apk",
        "apk at its path": APK[1:],
        "library": "libgame.so",
        "binary_cache": f"{recorded_id.hex()}/libgame.so",
    }
    copy = symfs / names.get(place, "other.so")
    copy.parent.mkdir(parents=True)
    if copy.suffix == ".apk":
        with zipfile.ZipFile(copy, "w") as apk:
            apk.write(built.path, MEMBER)
    else:
        built.path.rename(copy)
    wanted = ["libgame.so", CUT] if place == "nowhere" else ["draw", "main", "start"]
    assert stacks(recording.write(tmp_path), "--symfs", symfs) == [wanted]
