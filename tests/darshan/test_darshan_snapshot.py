"""The findings of every corpus log, so that a change to a rule shows all that it moves.

Run with PERFLOOM_UPDATE_SNAPSHOT=1 to rewrite the snapshot, and read its difference as each job's owner would.
"""

import os
import re
from pathlib import Path

from support.tool import CORPUS, needs_corpus, table

SNAPSHOT = Path(__file__).with_name("corpus_findings.txt")


def describe(log):
    """Folders are left out, since they are long and name the logs' owners."""
    lines = [f"  {row['severity']} {row['rule']}: {row['message']}\n" for row in table("findings", log)]
    return f"{log.stem}\n" + re.sub(r"(?<= )/\S*/", "", "".join(lines))


@needs_corpus
def test_the_findings_of_the_corpus_are_those_that_were_reviewed():
    found = "".join(describe(log) for log in sorted((CORPUS / "darshan").glob("*.darshan")))
    if os.environ.get("PERFLOOM_UPDATE_SNAPSHOT"):
        SNAPSHOT.write_text(found, encoding="utf-8")
    assert found.splitlines() == SNAPSHOT.read_text(encoding="utf-8").splitlines()
