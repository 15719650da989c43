"""Writes result files, and reads what `compare` makes of them."""

import json

from support.tool import run

METRICS = {"wall": {"unit": "ns"}, "cpu": {"unit": "ns"}, "rate": {"unit": "ops/s", "higher_is_better": True}}


def header(cells, **more):
    """`cells` are (benchmark, config). The first configuration of a benchmark is its baseline."""
    firsts = {}
    for benchmark, config in cells:
        firsts.setdefault(benchmark, config)
    listed = [
        {
            "benchmark": name,
            "config": config,
            "baseline": None if firsts[name] == config else firsts[name],
            "gated": True,
        }
        for name, config in cells
    ]
    return {"perfloom_results": 1, "gate": "wall", "threshold": 0.02, "metrics": METRICS, "cells": listed} | more


def write_lines(path, lines):
    path.write_text("".join(json.dumps(line) + "\n" for line in lines))
    return path


def write_rounds(path, series, extra=(), metric="wall", **more):
    """`series` has the values of each (benchmark, config), round by round."""
    runs = [
        {"benchmark": benchmark, "config": config, "round": number, "ok": True, "values": {metric: value}}
        for (benchmark, config), values in series.items()
        for number, value in enumerate(values, 1)
    ]
    return write_lines(path, [header(series, gate=metric, **more), *runs, *extra])


def write_samples(path, series):
    """`series` has the values of each benchmark."""
    path.write_text("".join(f"{name}:jit:{value!r}\n" for name, values in series.items() for value in values))
    return path


def compare(*arguments, **options):
    return json.loads(run("compare", *arguments, "--format", "json", **options).stdout)


def outcomes(rows):
    return {row["benchmark"]: row["verdict"] or row["reason"] for row in rows if row["decides"]}


def words(*arguments, **options):
    """A page as one line."""
    return " ".join(run(*arguments, **options).stdout.split())
