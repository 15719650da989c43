"""Joins the tables `samples`, `stacks` and `frames`."""

from support.tool import table


def samples_with_stacks(*arguments):
    """The rows of `samples`, each with its `frames`, the root first, and with whether its stack is `truncated`."""
    frames, paths = table("frames", *arguments), {None: ((), False)}
    for row in table("stacks", *arguments):
        callers, truncated = paths[row["parent"]]
        paths[row["stack"]] = ((*callers, frames[row["frame"]]), truncated or row["truncated"])
    rows = table("samples", *arguments)
    return [row | {"frames": paths[row["stack"]][0], "truncated": paths[row["stack"]][1]} for row in rows]
