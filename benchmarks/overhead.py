"""Measures with `bench` how much `perfloom record` slows the program that it records.

Each program reports its own time, so perf's start and the report at the end do not count. It needs redis-server and
redis-benchmark.
"""

import argparse
import os
import subprocess
import tempfile
from pathlib import Path

BURN = r"""
#include <stdio.h>
#include <time.h>
int main(void) {
    struct timespec start, end;
    volatile unsigned long seed = 1;
    clock_gettime(CLOCK_MONOTONIC, &start);
    unsigned long x = seed;
    for (long i = 0; i < 500000000; i++) x = (x ^ x >> 7) * 6364136223846793005UL + 1;
    seed = x;
    clock_gettime(CLOCK_MONOTONIC, &end);
    printf("time: %f s\n", (end.tv_sec - start.tv_sec) + (end.tv_nsec - start.tv_nsec) / 1e9);
}
"""
# Its arguments are the numbers of clients and of requests, and then what runs the server.
REDIS = """
clients=$1 requests=$2; shift 2
"$@" redis-server --port 0 --unixsocket socket --save '' >/dev/null 2>&1 &
until redis-cli -s socket ping >/dev/null 2>&1; do kill -0 $! || exit 1; sleep 0.02; done
redis-benchmark -s socket -t set -c $clients -n $requests --csv |
    awk -F'"' -v n=$requests 'NR == 2 { print "time:", n / $4, "s" }'
redis-cli -s socket shutdown
wait
"""
PROGRAMS = {"CPU-bound": "{} ./burn", "Redis-50": "sh redis.sh 50 200000 {}", "Redis-1": "sh redis.sh 1 40000 {}"}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("programs", nargs="*", metavar="PROGRAM", help=f"of {', '.join(PROGRAMS)}; by default all")
    parser.add_argument("--perfloom", type=lambda path: Path(path).resolve(), default="build/perfloom")
    parser.add_argument("--rounds", default="16")
    options = parser.parse_args()
    env = os.environ | {"PERFLOOM": str(options.perfloom)}
    recorders = {"alone": "env", "record": '"$PERFLOOM" record --', "no-off-cpu": '"$PERFLOOM" record --no-off-cpu --'}
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run(["cc", "-O1", "-xc", "-", "-o", "burn"], input=BURN, text=True, cwd=folder, check=True)
        Path(folder, "redis.sh").write_text(REDIS)
        for program, command in ((name, PROGRAMS[name]) for name in options.programs or PROGRAMS):
            words = [options.perfloom, "bench", "--rounds", options.rounds, "--metric", "time:s"]
            for name, recorder in recorders.items():
                words += ["-n", f"{program} {name}", command.format(recorder)]
            subprocess.run(words, cwd=folder, env=env, check=True)


if __name__ == "__main__":
    main()
