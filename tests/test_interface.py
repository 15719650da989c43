"""Nothing that users rely on is dropped or changed by accident."""

import warnings

import pytest
from support import interface
from support.tool import ROOT, SANITIZED, needs


def listed(lines):
    return "".join(f"    {line}\n" for line in lines[:20]) + (f"    and {len(lines) - 20} more\n" * (len(lines) > 20))


@needs("clang", "nm", "objdump")
@pytest.mark.skipif(SANITIZED, reason="sanitizers add symbols")
def test_all_that_is_recorded_is_still_there():
    recorded = (ROOT / "tests" / "interface.txt").read_text(encoding="utf-8").splitlines()
    current = interface.current()
    gone, new = sorted(set(recorded) - set(current)), sorted(set(current) - set(recorded))
    if new:
        warnings.warn(f"These are new. `make interface` records them:\n{listed(new)}", stacklevel=1)
    if gone:
        remedy = "If users are meant to lose them, `make interface` records that."
        pytest.fail(f"These lines of tests/interface.txt no longer hold:\n{listed(gone)}{remedy}", pytrace=False)
