"""usage: table_reference.py PERFLOOM. Prints docs/tables.md from the schemas in that binary."""

import json
import subprocess
import sys

INTRODUCTION = """\
# Tables

<!-- `make docs` writes this page from the schemas in the source. -->

Every input becomes the same tables. `perfloom table NAME INPUT...` prints one, and `pfl_scan` streams it.

- Every table starts with the column `source` (uint32), the recording's row in `sources`.
- Numbers of tracks, stacks and frames count within one source. They depend on the input and the symbol options, never
  on columns, filters or threads, so separate scans join.
- Times are nanoseconds on the source's clock. For OTF2 they count from its global offset.
- Unknown is null, never 0. A table that does not apply to a format is empty.
- Text is valid UTF-8: any other byte is written as `\\xE9`.
"""


def main() -> None:
    listing = subprocess.run([sys.argv[1], "table", "--list", "--format", "json"], capture_output=True, check=True)
    print(INTRODUCTION, end="")
    for row in json.loads(listing.stdout):
        if row["column"] is None:
            print(f"\n## {row['table']}\n\n{row['description']}\n\n| column | type | meaning |\n|---|---|---|")
        elif row["column"] != "source":
            unit = f", {row['unit']}" if row["unit"] else ""
            print(f"| `{row['column']}` | {row['type']}{unit} | {row['description']} |")


if __name__ == "__main__":
    main()
