"""`record` and `bench --explain` on a program whose waits are planted."""

import json
import os
import subprocess

import pytest
from support.live import skip_unless_perf_records
from support.tool import run, table

SOURCE = b"""
#include <pthread.h>
#include <semaphore.h>
#include <unistd.h>
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static sem_t locked;
void doze(void) { usleep(400000); }
void enter(void) { pthread_mutex_lock(&mutex); }
void *hold(void *unused) {
    pthread_mutex_lock(&mutex); sem_post(&locked); doze(); pthread_mutex_unlock(&mutex); pause();
}
void rally(void) {
    int there[2], back[2], asks;
    char byte;
    pipe(there), pipe(back), asks = fork();
    for (int i = 0; i < 20000; i++) {
        if (asks) write(there[1], &byte, 1);
        read(asks ? back[0] : there[0], &byte, 1);
        if (!asks) write(back[1], &byte, 1);
    }
}
int main(int count, char **words) {
    pthread_t thread;
    sem_init(&locked, 0, 0);
    if (words[1][0] == 'l') pthread_create(&thread, 0, hold, 0), sem_wait(&locked), enter();
    if (words[1][0] == 'r') rally();
}
"""


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    skip_unless_perf_records()
    path = tmp_path_factory.mktemp("waiting") / "program"
    subprocess.run(["cc", "-w", "-pthread", "-xc", "-", "-o", path], input=SOURCE, check=True)
    return path


def events(path):
    return {row["metric"] for row in table("metrics", path)}


def test_a_wait_is_recorded_as_far_as_the_kernel_permits(program, tmp_path):
    path = tmp_path / "perf.data"
    text = run("record", "-o", path, program, "lock").stdout
    assert max(row["blocked"] for row in table("thread_states", path)) > 300e6
    if "sched:sched_waking" in events(path):
        assert "`enter` waits" in text and "its holder was asleep in `doze`" in " ".join(text.split())
    else:
        assert "blocked" in text
    run("record", "-o", path, "--no-off-cpu", program, "lock")
    assert "wall" not in events(path) and not table("thread_states", path)


def test_frequent_switches_keep_their_spans_and_lose_most_stacks(program, tmp_path):
    path = tmp_path / "perf.data"
    run("record", "-o", path, program, "rally")
    switches = sum(row["state"] == "running" for row in table("thread_spans", path))
    stacks = sum(row["count"] for row in table("summary", path) if row["off_cpu"])
    elapsed = sum(row["duration"] for row in table("wall_time", path)) / 1e9
    (command,) = [row["value"] for row in table("metadata", path) if row["key"] == "command"]
    assert switches > 10000
    assert stacks < 5000 + 4000 * elapsed or "freq=199" not in command


def test_the_causes_of_a_new_wait_add_up_to_the_change(program):
    words = (f"{program} nothing", f"{program} lock", "--explain", "--rounds", 2, "-w", 0, "--format", "json")
    result = json.loads(run("bench", *words).stdout)
    causes = result["causes"]
    assert causes[0]["name"] in ({"doze", "enter"} if os.geteuid() == 0 else {"doze", "enter", "[off the CPU]"})
    assert sum(row["share"] or 0 for row in causes) == pytest.approx(1, abs=0.05)
    assert causes[-1]["name"] == "[unexplained]" and causes[0]["difference"] > 300e6


def test_the_elapsed_time_decides_unless_the_user_chose_it(program, tmp_path):
    def deciding(*paths):
        rows = json.loads(run("compare", *paths, "--format", "json").stdout)["comparison"]
        return [row["metric"] for row in rows if row["decides"]]

    whole, timed = tmp_path / "whole.data", tmp_path / "timed.data"
    run("record", "-o", whole, program, "lock")
    assert deciding(whole, whole) == ["elapsed"]
    run("record", "-o", timed, "--duration", "0.05", "sh", "-c", "while :; do sleep 0.001; done")
    assert table("thread_states", timed)
    assert "elapsed" not in deciding(timed, timed)


def test_a_lock_that_is_built_on_a_condition_is_a_lock(program, tmp_path):
    source = b"""
    #include <pthread.h>
    #include <time.h>
    static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
    static pthread_cond_t condition = PTHREAD_COND_INITIALIZER;
    void pthread_rwlock_like(void) {
        struct timespec end;
        clock_gettime(CLOCK_REALTIME, &end), end.tv_sec++;
        pthread_mutex_lock(&mutex), pthread_cond_timedwait(&condition, &mutex, &end);
    }
    int main(void) { pthread_rwlock_like(); }
    """
    subprocess.run(["cc", "-pthread", "-xc", "-", "-o", tmp_path / "locks"], input=source, check=True)
    path = tmp_path / "perf.data"
    run("record", "-o", path, tmp_path / "locks")
    first = table("wall_time", path)[0]
    assert first["kind"] == ("lock" if "context-switches" in events(path) else "blocked")


def test_a_barrier_of_openmp_is_no_lock(tmp_path):
    skip_unless_perf_records()
    source = b"""
    #include <omp.h>
    #include <stdio.h>
    #include <unistd.h>
    char state_of_main(void) {
        char state = 0;
        FILE *file = fopen("/proc/self/stat", "r");
        fscanf(file, "%*d %*s %c", &state), fclose(file);
        return state;
    }
    int main(void) {
        #pragma omp parallel num_threads(2)
        {
            for (int seen = 0; omp_get_thread_num() && seen < 5; usleep(10000)) seen += state_of_main() == 'S';
            #pragma omp barrier
            getpid();
        }
    }
    """
    subprocess.run(["gcc", "-w", "-fopenmp", "-xc", "-", "-o", tmp_path / "team"], input=source, check=True)
    path = tmp_path / "perf.data"
    run("record", "-o", path, "env", "OMP_WAIT_POLICY=passive", tmp_path / "team")
    kinds = {row["kind"] for row in table("blockers", path) if row["name"] == "main._omp_fn.0"}
    assert "condition" in kinds if "sched:sched_waking" in events(path) else "lock" not in kinds
