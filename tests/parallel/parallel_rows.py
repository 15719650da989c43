"""What the command makes of an MPI job's trace, in shapes that are easy to compare."""

from collections import Counter

from support.tool import table


def waits(*arguments):
    """The time waited, by track, kind, region and cause."""
    sums = Counter()
    for row in table("waits", *arguments):
        assert row["duration"] >= row["longest"] > 0
        sums[row["track"], row["kind"], row["name"], row["cause"]] += row["duration"]
    return dict(sums)


def findings(*arguments):
    return {row["rule"]: row for row in reversed(table("findings", *arguments))}


def columns(name, names, *arguments):
    return [tuple(row.values()) for row in table(name, *arguments, "--columns", names)]
