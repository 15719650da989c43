// A program that traces itself: four threads count primes, and each writes its own events.
//
//     trace_self DIR && perfloom DIR/traces.otf2
#include <perfloom/otf2_writer.h>
#include <pthread.h>
#include <stdio.h>
#include <time.h>

enum { THREADS = 4, BLOCKS = 50, BLOCK_SIZE = 2000 };
enum { WORK, COUNT_PRIMES, REGIONS };
enum { FOUND }; // An attribute.

struct worker {
    pthread_t thread;
    unsigned number;
    pfl_otf2_writer *events;
};

static uint64_t now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (uint64_t)time.tv_sec * 1000000000 + (uint64_t)time.tv_nsec;
}

// Makes the time that a flush takes a BufferFlush event, so that it is not mistaken for the program's own.
static uint64_t post_flush(void *user, pfl_otf2_file file, uint64_t location)
{
    return now();
}

static unsigned count_primes(unsigned from, unsigned to)
{
    unsigned found = 0;
    for (unsigned number = from; number < to; number++) {
        unsigned divisor = 2;
        while (divisor * divisor <= number && number % divisor)
            divisor++;
        found += number > 1 && divisor * divisor > number;
    }
    return found;
}

// The statuses go unchecked here: a failure to write stays with the archive, and closing it reports that.
static void *work(void *argument)
{
    struct worker *worker = argument;
    pfl_otf2_enter(worker->events, NULL, now(), WORK);
    for (unsigned block = worker->number * BLOCKS; block < (worker->number + 1) * BLOCKS; block++) {
        pfl_otf2_enter(worker->events, NULL, now(), COUNT_PRIMES);
        struct pfl_otf2_value found = {FOUND, PFL_OTF2_TYPE_UINT32,
                                       count_primes(block * BLOCK_SIZE, (block + 1) * BLOCK_SIZE)};
        pfl_otf2_leave(worker->events, &(struct pfl_otf2_attributes){1, &found}, now(), COUNT_PRIMES);
    }
    pfl_otf2_leave(worker->events, NULL, now(), WORK);
    pfl_otf2_close_writer(worker->events);
    return NULL;
}

static uint32_t string(pfl_otf2_writer *definitions, const char *text)
{
    static uint32_t count;
    pfl_otf2_define_string(definitions, count, text);
    return count++;
}

static void define(pfl_otf2_archive *archive, const struct worker *workers, uint64_t start)
{
    pfl_otf2_writer *out;
    pfl_otf2_open_global_definitions(archive, &out);
    pfl_otf2_define_clock_properties(out, 1000000000, start, now() - start, PFL_OTF2_UNDEFINED_64);
    uint32_t empty = string(out, "");
    pfl_otf2_define_system_tree_node(out, 0, string(out, "this machine"), empty, PFL_OTF2_UNDEFINED_32);
    pfl_otf2_define_location_group(out, 0, string(out, "trace_self"), PFL_OTF2_LOCATION_GROUP_TYPE_PROCESS, 0,
                                   PFL_OTF2_UNDEFINED_32);
    for (unsigned i = 0; i < THREADS; i++) {
        char name[32];
        snprintf(name, sizeof name, "worker %u", i);
        pfl_otf2_define_location(out, i, string(out, name), PFL_OTF2_LOCATION_TYPE_CPU_THREAD,
                                 pfl_otf2_count(workers[i].events), 0);
    }
    for (uint32_t region = 0; region < REGIONS; region++) {
        uint32_t name = string(out, region == WORK ? "work" : "count_primes");
        pfl_otf2_define_region(out, region, name, name, empty, PFL_OTF2_REGION_ROLE_FUNCTION, PFL_OTF2_PARADIGM_USER,
                               PFL_OTF2_REGION_FLAG_NONE, empty, 0, 0);
    }
    pfl_otf2_define_attribute(out, FOUND, string(out, "found"), empty, PFL_OTF2_TYPE_UINT32);
}

static pfl_otf2_status run(pfl_otf2_archive *archive)
{
    struct worker workers[THREADS] = {0};
    uint64_t start = now();
    unsigned started = 0;
    for (; started < THREADS; started++) {
        workers[started].number = started;
        if (pfl_otf2_open_events(archive, started, &workers[started].events) ||
            pthread_create(&workers[started].thread, NULL, work, &workers[started]))
            break;
    }
    for (unsigned i = 0; i < started; i++)
        pthread_join(workers[i].thread, NULL);
    define(archive, workers, start);
    pfl_otf2_set_creator(archive, "trace_self");
    return pfl_otf2_close(archive);
}

int main(int argc, char **argv)
{
    if (argc != 2) {
        fputs("usage: trace_self DIR\n", stderr);
        return 2;
    }
    struct pfl_otf2_options options = {.size = sizeof options, .memory_budget = 4 << 20, .post_flush = post_flush};
    pfl_otf2_archive *archive;
    pfl_otf2_status status = pfl_otf2_open(argv[1], "traces", &options, &archive);
    if (status == PFL_OTF2_OK)
        status = run(archive);
    if (status == PFL_OTF2_OK)
        printf("wrote %s/traces.otf2\n", argv[1]);
    else
        fprintf(stderr, "%s\nhint: %s\n", pfl_otf2_failure(archive), pfl_otf2_status_text(status));
    pfl_otf2_free(archive);
    return status != PFL_OTF2_OK;
}
