/* usage: perfloom-write DIR [STEPS]
 *   libotf2-write.c on perfloom's writer: the same events, so the same event files, timed in the same way.
 *   The two differ only in the calls to the writer.
 * build: cc -O2 perfloom-write.c -o perfloom-write -lperfloom_otf2 */
#include <perfloom/otf2_writer.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { RANKS = 16, REGIONS = 400, PER_STEP = 250, BATCH = 20, SHAPES = 64, CALLS = 94, PERIOD = 400000 };

enum { R_MAIN, R_SOLVE, R_STEP, R_IRECV, R_ISEND, R_WAITALL, R_SEND, R_RECV, R_ALLREDUCE, R_USER };

enum { ENTER, ENTER_ATTR, LEAVE, SEND, RECV, ISEND, IRECV, ISEND_DONE, IRECV_REQ, COLL_BEGIN, COLL_END, METRIC };

typedef struct {
    uint64_t t, x, y;
    uint32_t kind, a;
} Event;

static const uint64_t T0 = 7000000000000000ull;
static Event batch[BATCH * PER_STEP], *tail;
static int shape[SHAPES][2 * CALLS]; /* region to enter, or -1 to leave */
static uint64_t rng = 88172645463325252ull, now, cycles, instructions, request;

static uint64_t rnd(void)
{
    rng ^= rng << 13;
    rng ^= rng >> 7;
    return rng ^= rng << 17;
}

static double cpu(void)
{
    struct timespec s;
    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &s);
    return s.tv_sec * 1e9 + s.tv_nsec;
}

static uint32_t local_id(int rank, uint32_t region)
{
    return (region + REGIONS - 7 * rank) % REGIONS;
}

static void put(int kind, uint32_t a, uint64_t x, uint64_t y, uint64_t dt)
{
    if (tail > batch && tail[-1].kind == METRIC)
        dt = 0; /* as in Score-P: counters precede their event, at the same tick */
    *tail++ = (Event){now += dt, x, y, kind, a};
}

static void counters(void)
{
    put(METRIC, 0, cycles += rnd() % 90000, instructions += rnd() % 200000, 100 + rnd() % 900);
}

static void make_shapes(void)
{
    for (int s = 0; s < SHAPES; s++)
        for (int i = 0, depth = 0, left = CALLS; i < 2 * CALLS; i++)
            if (left && (!depth || (depth < 8 && rnd() % 100 < 45))) {
                shape[s][i] = R_USER + (rnd() % 4 ? rnd() % 30 : rnd() % (REGIONS - R_USER));
                depth++;
                left--;
            } else {
                shape[s][i] = -1;
                depth--;
            }
}

#define IN(r) put(ENTER, local_id(rank, r), 0, 0, 100 + rnd() % 900)
#define OUT(r) put(LEAVE, local_id(rank, r), 0, 0, 100 + rnd() % 900)

static void make_step(int rank, int step, int steps)
{
    static const int hop[4] = {1, 15, 4, 12};
    uint64_t start = T0 + (uint64_t)step * PERIOD, first = request;
    int stack[16], depth = 0, skip = (step == 0) + (step == steps - 1), *s = shape[rnd() % SHAPES];
    now = start;
    if (step == 0) {
        IN(R_MAIN);
        IN(R_SOLVE);
    }
    put(ENTER_ATTR, local_id(rank, R_STEP), step, 0, 200);
    for (int n = 0; n < 4; n++) {
        IN(R_IRECV);
        put(IRECV_REQ, 0, request++, 0, 90);
        OUT(R_IRECV);
    }
    for (int n = 0; n < 4; n++) {
        IN(R_ISEND);
        put(ISEND, (rank + hop[n]) % RANKS, 8192 << n, request++, 90);
        OUT(R_ISEND);
    }
    for (int i = 0; i < 2 * CALLS; i++) {
        if (s[i] >= 0)
            IN(stack[depth++] = s[i]);
        else
            OUT(stack[--depth]);
        if (i % 11 == 10 && i / 11 >= 2 * skip && i / 11 < 16)
            counters();
    }
    IN(R_WAITALL);
    now = start + 200000;
    for (int n = 0; n < 4; n++)
        put(IRECV, (rank + RANKS - hop[n]) % RANKS, 8192 << n, first + n, 300);
    for (int n = 0; n < 4; n++)
        put(ISEND_DONE, 0, first + 4 + n, 0, 0);
    OUT(R_WAITALL);
    now += rnd() % 40000;
    IN(R_SEND);
    put(SEND, rank ^ 1, 64, 0, 90);
    OUT(R_SEND);
    IN(R_RECV);
    now = start + 260000;
    put(RECV, rank ^ 1, 64, 0, 90);
    OUT(R_RECV);
    now += rnd() % 80000;
    IN(R_ALLREDUCE);
    put(COLL_BEGIN, 0, 0, 0, 0);
    now = start + 380000;
    put(COLL_END, 0, 128, 128, rnd() % 500);
    OUT(R_ALLREDUCE);
    OUT(R_STEP);
    if (step == steps - 1) {
        OUT(R_SOLVE);
        OUT(R_MAIN);
    }
}

static void write_batch(pfl_otf2_writer *w)
{
    for (const Event *e = batch; e < tail; e++)
        switch (e->kind) {
        case ENTER:
            pfl_otf2_enter(w, NULL, e->t, e->a);
            break;
        case ENTER_ATTR: {
            struct pfl_otf2_value step = {0, PFL_OTF2_TYPE_UINT64, e->x};
            pfl_otf2_enter(w, &(struct pfl_otf2_attributes){1, &step}, e->t, e->a);
            break;
        }
        case LEAVE:
            pfl_otf2_leave(w, NULL, e->t, e->a);
            break;
        case SEND:
            pfl_otf2_mpi_send(w, NULL, e->t, e->a, 0, 2, e->x);
            break;
        case RECV:
            pfl_otf2_mpi_recv(w, NULL, e->t, e->a, 0, 2, e->x);
            break;
        case ISEND:
            pfl_otf2_mpi_isend(w, NULL, e->t, e->a, 0, 1, e->x, e->y);
            break;
        case IRECV:
            pfl_otf2_mpi_irecv(w, NULL, e->t, e->a, 0, 1, e->x, e->y);
            break;
        case ISEND_DONE:
            pfl_otf2_mpi_isend_complete(w, NULL, e->t, e->x);
            break;
        case IRECV_REQ:
            pfl_otf2_mpi_irecv_request(w, NULL, e->t, e->x);
            break;
        case COLL_BEGIN:
            pfl_otf2_mpi_collective_begin(w, NULL, e->t);
            break;
        case COLL_END:
            pfl_otf2_mpi_collective_end(w, NULL, e->t, PFL_OTF2_COLLECTIVE_OP_ALLREDUCE, 0, PFL_OTF2_UNDEFINED_32, e->x,
                                        e->y);
            break;
        case METRIC: {
            struct pfl_otf2_value v[2] = {{0, PFL_OTF2_TYPE_UINT64, e->x}, {0, PFL_OTF2_TYPE_UINT64, e->y}};
            pfl_otf2_metric(w, NULL, e->t, 0, 2, v);
        }
        }
}

static pfl_otf2_writer *defs;

static uint32_t str(const char *s)
{
    static uint32_t n;
    pfl_otf2_define_string(defs, n, s);
    return n++;
}

static void write_definitions(pfl_otf2_archive *a, int steps)
{
    static const char *names[] = {"main",        "solve",    "step",     "MPI_Irecv",    "MPI_Isend",
                                  "MPI_Waitall", "MPI_Send", "MPI_Recv", "MPI_Allreduce"};
    uint64_t length = (uint64_t)steps * PERIOD, ids[REGIONS];
    char name[32];
    for (int rank = 0; rank < RANKS; rank++) {
        pfl_otf2_writer *d;
        pfl_otf2_open_local_definitions(a, rank, &d);
        for (int r = 0; r < REGIONS; r++)
            ids[local_id(rank, r)] = r;
        pfl_otf2_define_mapping_table(d, PFL_OTF2_TYPE_REGION, REGIONS, NULL, ids);
        pfl_otf2_define_clock_offset(d, T0, 10 * rank, 0);
        pfl_otf2_define_clock_offset(d, T0 + length, 97 * rank, 0);
        pfl_otf2_close_writer(d);
    }
    pfl_otf2_open_global_definitions(a, &defs);
    pfl_otf2_define_clock_properties(defs, 2500000000, T0, length, PFL_OTF2_UNDEFINED_64);
    uint32_t empty = str("");
    pfl_otf2_define_system_tree_node(defs, 0, str("node"), empty, PFL_OTF2_UNDEFINED_32);
    for (int rank = 0; rank < RANKS; rank++) {
        snprintf(name, sizeof name, "MPI Rank %d", rank);
        uint32_t s = str(name);
        ids[rank] = rank;
        pfl_otf2_define_location_group(defs, rank, s, PFL_OTF2_LOCATION_GROUP_TYPE_PROCESS, 0, PFL_OTF2_UNDEFINED_32);
        pfl_otf2_define_location(defs, rank, s, PFL_OTF2_LOCATION_TYPE_CPU_THREAD, (uint64_t)steps * PER_STEP, rank);
    }
    for (int r = 0; r < REGIONS; r++) {
        snprintf(name, sizeof name, "kernel_%d", r);
        uint32_t s = str(r < R_USER ? names[r] : name);
        int mpi = r >= R_IRECV && r < R_USER;
        pfl_otf2_define_region(defs, r, s, s, empty,
                               !mpi               ? PFL_OTF2_REGION_ROLE_FUNCTION
                               : r == R_ALLREDUCE ? PFL_OTF2_REGION_ROLE_COLL_ALL2ALL
                                                  : PFL_OTF2_REGION_ROLE_POINT2POINT,
                               mpi ? PFL_OTF2_PARADIGM_MPI : PFL_OTF2_PARADIGM_COMPILER, 0, empty, 0, 0);
    }
    pfl_otf2_define_group(defs, 0, empty, PFL_OTF2_GROUP_TYPE_COMM_LOCATIONS, PFL_OTF2_PARADIGM_MPI, 0, RANKS, ids);
    pfl_otf2_define_group(defs, 1, empty, PFL_OTF2_GROUP_TYPE_COMM_GROUP, PFL_OTF2_PARADIGM_MPI, 0, RANKS, ids);
    pfl_otf2_define_comm(defs, 0, str("MPI_COMM_WORLD"), 1, PFL_OTF2_UNDEFINED_32, 0);
    pfl_otf2_define_attribute(defs, 0, str("step"), empty, PFL_OTF2_TYPE_UINT64);
    for (int m = 0; m < 2; m++)
        pfl_otf2_define_metric_member(defs, m, str(m ? "PAPI_TOT_INS" : "PAPI_TOT_CYC"), empty,
                                      PFL_OTF2_METRIC_TYPE_PAPI, PFL_OTF2_METRIC_ACCUMULATED_START,
                                      PFL_OTF2_TYPE_UINT64, PFL_OTF2_BASE_DECIMAL, 0, empty);
    pfl_otf2_define_metric_class(defs, 0, 2, (uint32_t[]){0, 1}, PFL_OTF2_METRIC_SYNCHRONOUS,
                                 PFL_OTF2_RECORDER_KIND_CPU);
}

static int finish(pfl_otf2_archive *a)
{
    int failed = pfl_otf2_close(a) != PFL_OTF2_OK;
    if (failed)
        fprintf(stderr, "%s\n", pfl_otf2_failure(a));
    pfl_otf2_free(a);
    return failed;
}

int main(int argc, char **argv)
{
    if (argc < 2)
        return fputs("usage: libotf2-write DIR [STEPS]\n", stderr), 2;
    int steps = argc > 2 ? atoi(argv[2]) : 5000;
    double encode = 0, rest = 0, n = 0, t;
    struct pfl_otf2_options options = {sizeof options, .event_chunk_size = 1 << 20, .definition_chunk_size = 1 << 18};
    pfl_otf2_archive *a;
    if (pfl_otf2_open(argv[1], "traces", &options, &a))
        return finish(a);
    pfl_otf2_set_creator(a, "perfloom-write");
    make_shapes();
    for (int rank = 0; rank < RANKS; rank++) {
        t = cpu();
        pfl_otf2_writer *w;
        pfl_otf2_open_events(a, rank, &w);
        rest += cpu() - t;
        cycles = instructions = request = 0;
        for (int step = 0; step < steps;) {
            tail = batch;
            for (int i = 0; i < BATCH && step < steps; i++)
                make_step(rank, step++, steps);
            t = cpu();
            write_batch(w);
            encode += cpu() - t;
            n += tail - batch;
        }
        t = cpu();
        pfl_otf2_close_writer(w);
        rest += cpu() - t;
    }
    write_definitions(a, steps);
    printf("events %.0f  encode %.2f ns/event  total %.2f ns/event\n", n, encode / n, (encode + rest) / n);
    return finish(a);
}
