"""Writes one set of results in each format that perfloom reads, in shapes that a random generator varies.

A writer takes the generator for the shape and `series`, which has each benchmark's seconds. It returns the file's text,
or the texts of a folder by their paths.
"""

import json
import statistics

from result_files import header

SECONDS_IN = {"ns": 1e-9, "us": 1e-6, "ms": 1e-3, "s": 1}


def go(shape, series):
    packages = shape.choice([1, 2])
    verbose, prints, events = (shape.random() < 0.3 for _ in range(3))
    outputs = {}
    for number, values in enumerate(series.values()):
        package = f"example.org/p{number % packages}"
        lines = outputs.setdefault(package, ["goarch: amd64\n", f"pkg: {package}\n"])
        if verbose and len(lines) == 2:
            lines[:0] = [f"=== RUN   TestCase{n}\n--- PASS: TestCase{n} (0.00s)\n" for n in range(300)]
        for value in values:
            lines.append(f"BenchmarkOp{number // packages}-8   \t" + "opened the store\n" * prints)
            lines.append(f"    1000\t{value * 1e9:12.1f} ns/op\t      64 B/op\n")
    if not events:
        return "".join("".join(lines) + "PASS\n" for lines in outputs.values())
    event = {"Time": "2025-03-01T10:00:00Z", "Action": "output"}
    return "".join(
        json.dumps(event | {"Package": package, "Output": line}) + "\n"
        for package, lines in outputs.items()
        for line in lines
    )


def google_benchmark(shape, series):
    unit, appended = shape.choice(list(SECONDS_IN)), shape.random() < 0.3

    def document(pick):
        rows = [
            {"name": name, "run_name": name, "run_type": "iteration", "iterations": 1000, "time_unit": unit}
            | dict.fromkeys(("real_time", "cpu_time"), value / SECONDS_IN[unit])
            for name, values in series.items()
            for value in values[pick]
        ]
        return json.dumps({"context": {"host_name": "box", "num_cpus": 8}, "benchmarks": rows}, indent=2) + "\n"

    repeats = len(next(iter(series.values())))
    return "".join(document(slice(n, n + 1)) for n in range(repeats)) if appended else document(slice(None))


def pytest_benchmark(shape, series):
    files, keeps_data = shape.choice([1, 2]), shape.random() < 0.8
    rows = []
    for number, values in enumerate(series.values()):
        stats = {"mean": statistics.mean(values), "median": statistics.median(values), "rounds": len(values)}
        name = f"test_{number // files}"
        stats |= {"data": values} if keeps_data else {}
        rows.append({"name": name, "fullname": f"test_{number % files}.py::{name}", "stats": stats})
    return json.dumps({"machine_info": {"node": "box"}, "commit_info": {}, "benchmarks": rows, "version": "5.1.0"})


def hyperfine_1(shape, series):
    same_command = shape.random() < 0.3
    rows = [{"command": "./app" if same_command else name, "times": values} for name, values in series.items()]
    return json.dumps({"results": rows})


def hyperfine_2(shape, series):
    def run(value):
        return {"exit_code": 0, "time_wall_clock": {"value": value, "unit": "second"}}

    rows = [{"command": name, "measurements": list(map(run, values))} for name, values in series.items()]
    head = {"schema_version": 2, "metadata": {"hyperfine_version": "2.0.0"}, "primary_metric": "time_wall_clock"}
    return json.dumps(head | {"results": rows}, indent=shape.choice([None, 2]))


def perf_data_txt(shape, series):
    return "".join(f"{name}:jit:{value:.6f}\n" for name, values in series.items() for value in values)


def spreadsheet(shape, series):
    rate = shape.choice(["ops/s", "ops/sec", "fps", "qps", "IOPS", "MB/s"])
    measure = shape.choice(
        [
            {"time_ms": lambda value: value * 1e3},
            {"Elapsed (s)": lambda value: value},
            {"duration": lambda value: f"{value * 1e3} ms" if value < 0.15 else f"{value} s"},
            {"value": lambda value: value},
            {"value": lambda value: 1 / value, "unit": lambda _: rate},
            {"throughput": lambda value: 1 / value},
            {"requests_per_second": lambda value: 1 / value},
        ]
    )
    others = {"threads": 4, "iterations": 1000, "timestamp": 1700000000, "memory (MB)": 50}
    columns = [*measure, "benchmark", *shape.sample(sorted(others), shape.randrange(4))]
    shape.shuffle(columns)
    rows = [
        [measure[column](value) if column in measure else others.get(column, name) for column in columns]
        for name, values in series.items()
        for value in values
    ]
    separator, end = shape.choice(",;\t"), shape.choice(["\n", "\r\n"])
    return "".join(separator.join(map(str, row)) + end for row in [columns, *rows])


def own(shape, series):
    metric = shape.choice(["wall", "rate"])
    runs = [
        {"benchmark": name, "config": "", "round": number, "ok": True}
        | {"values": {metric: value * 1e9 if metric == "wall" else 1 / value}}
        for name, values in series.items()
        for number, value in enumerate(values, 1)
    ]
    return "".join(json.dumps(line) + "\n" for line in [header([(name, "") for name in series], gate=metric), *runs])


def jmh(shape, series):
    mode, unit, forked = (
        shape.choice(["thrpt", "avgt", "sample", "ss"]),
        shape.choice(list(SECONDS_IN)),
        shape.random() < 0.5,
    )
    entries = []
    for number, seconds in enumerate(series.values()):
        values = [(value / SECONDS_IN[unit]) ** (-1 if mode == "thrpt" else 1) for value in seconds]
        iterations = [[[value, 7]] for value in values] if mode == "sample" else values
        metric = {"score": statistics.mean(values), "scoreUnit": f"ops/{unit}" if mode == "thrpt" else f"{unit}/op"}
        metric["rawDataHistogram" if mode == "sample" else "rawData"] = (
            [[one] * 3 for one in iterations] if forked else [iterations]
        )
        entry = {"jmhVersion": "1.37", "benchmark": f"shop.Cart.op{number // 2}", "mode": mode, "threads": 1}
        entries.append(entry | {"params": {"size": str(number % 2)}, "primaryMetric": metric, "secondaryMetrics": {}})
    return json.dumps(entries, indent=4, separators=(",", " : "))


def criterion(shape, series):
    files, is_old, group = {}, shape.random() < 0.3, shape.choice(["", "new/", "parse/base/"])
    for name, values in series.items():
        counts = [float(10 * n) for n in range(1, len(values) + 1)]
        described = {"group_id": name, "full_id": group + name, "directory_name": group + name}
        for run, scale in [("new", 1e9), ("base", 5e9)][: 1 if files else 2]:
            times = [value * scale * count for value, count in zip(values, counts, strict=True)]
            sample = [counts, times] if is_old else {"sampling_mode": "Linear", "iters": counts, "times": times}
            files[f"{group}{name}/{run}/benchmark.json"] = json.dumps(described)
            files[f"{group}{name}/{run}/sample.json"] = json.dumps(sample)
    return files


def benchmarkdotnet(shape, series):
    launches, entries = shape.random() < 0.5, []
    for number, values in enumerate(series.values()):
        method, job = f"Op{number // 2}", ["Server", "Job-QWERTY(Jit=RyuJit)"][number % 2]
        rows = [
            {"IterationMode": "Workload", "IterationStage": stage, "LaunchIndex": index if launches else 1}
            | {"Operations": 16, "Nanoseconds": value * 16e9 if stage == "Result" else 1}
            for index, value in enumerate(values, 1)
            for stage in ("Warmup", "Result")
        ]
        entries.append(
            {"DisplayInfo": f"Cart.{method}: {job}", "MethodTitle": method, "FullName": f"Shop.Cart.{method}"}
            | {"Statistics": {"OriginalValues": [value * 1e9 for value in values]}, "Measurements": rows}
        )
    report = {"Title": "Shop.Cart", "HostEnvironmentInfo": {}, "Benchmarks": entries}
    return json.dumps(report, indent=shape.choice([None, 2]))


WRITERS = [
    jmh,
    criterion,
    benchmarkdotnet,
    go,
    google_benchmark,
    pytest_benchmark,
    hyperfine_1,
    hyperfine_2,
    perf_data_txt,
    spreadsheet,
    own,
]
