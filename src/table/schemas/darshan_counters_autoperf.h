// The columns of AutoPerf's wide tables. See io_counters.h.
#pragma once

// clang-format off

#define APMPI_COUNT(X, t, call) X(t, call##_CALL_COUNT, KEY, "Calls.")
#define APMPI_BIN(X, t, name) X(t, name, KEY, "Messages in this range of sizes.")

#define APMPI_SIZES(X, t, call) \
    APMPI_COUNT(X, t, call) X(t, call##_TOTAL_BYTES, KEY, "Bytes.") APMPI_BIN(X, t, call##_MSG_SIZE_AGG_0_256) \
    APMPI_BIN(X, t, call##_MSG_SIZE_AGG_256_1K) APMPI_BIN(X, t, call##_MSG_SIZE_AGG_1K_8K) \
    APMPI_BIN(X, t, call##_MSG_SIZE_AGG_8K_256K) APMPI_BIN(X, t, call##_MSG_SIZE_AGG_256K_1M) \
    APMPI_BIN(X, t, call##_MSG_SIZE_AGG_1M_PLUS)

#define APMPI_TIMES(X, t, call) \
    X(t, call##_TOTAL_TIME, REAL, "Seconds.") X(t, call##_MIN_TIME, REAL, "The shortest call.") \
    X(t, call##_MAX_TIME, REAL, "The longest call.")

#define APMPI_SYNC(X, t, call) X(t, call##_TOTAL_SYNC_TIME, REAL, "Seconds of waiting for other ranks; null if not timed.")

// SIZED gets the calls that move data, and PLAIN the others.

#define APMPI_COLLECTIVES(SIZED, X, t) \
    SIZED(X, t, MPI_BCAST) SIZED(X, t, MPI_GATHER) SIZED(X, t, MPI_GATHERV) SIZED(X, t, MPI_SCATTER) \
    SIZED(X, t, MPI_SCATTERV) SIZED(X, t, MPI_SCAN) SIZED(X, t, MPI_EXSCAN) SIZED(X, t, MPI_ALLGATHER) \
    SIZED(X, t, MPI_ALLGATHERV) SIZED(X, t, MPI_REDUCE) SIZED(X, t, MPI_ALLREDUCE) SIZED(X, t, MPI_REDUCE_SCATTER) \
    SIZED(X, t, MPI_ALLTOALL) SIZED(X, t, MPI_ALLTOALLV) SIZED(X, t, MPI_ALLTOALLW)

#define APMPI_CALLS(SIZED, PLAIN, X, t) \
    SIZED(X, t, MPI_SEND) SIZED(X, t, MPI_SSEND) SIZED(X, t, MPI_RSEND) SIZED(X, t, MPI_BSEND) SIZED(X, t, MPI_RECV) \
    SIZED(X, t, MPI_SENDRECV) SIZED(X, t, MPI_SENDRECV_REPLACE) SIZED(X, t, MPI_ISEND) SIZED(X, t, MPI_ISSEND) \
    SIZED(X, t, MPI_IRSEND) SIZED(X, t, MPI_IBSEND) SIZED(X, t, MPI_IRECV) PLAIN(X, t, MPI_PROBE) \
    PLAIN(X, t, MPI_IPROBE) PLAIN(X, t, MPI_TEST) PLAIN(X, t, MPI_TESTANY) PLAIN(X, t, MPI_TESTALL) \
    PLAIN(X, t, MPI_TESTSOME) PLAIN(X, t, MPI_WAIT) PLAIN(X, t, MPI_WAITANY) PLAIN(X, t, MPI_WAITALL) \
    PLAIN(X, t, MPI_WAITSOME) PLAIN(X, t, MPI_BARRIER) PLAIN(X, t, MPI_IBARRIER) APMPI_COLLECTIVES(SIZED, X, t) \
    SIZED(X, t, MPI_IBCAST) SIZED(X, t, MPI_IGATHER) SIZED(X, t, MPI_IGATHERV) SIZED(X, t, MPI_ISCATTER) \
    SIZED(X, t, MPI_ISCATTERV) SIZED(X, t, MPI_ISCAN) SIZED(X, t, MPI_IEXSCAN) SIZED(X, t, MPI_IALLGATHER) \
    SIZED(X, t, MPI_IALLGATHERV) SIZED(X, t, MPI_IREDUCE) SIZED(X, t, MPI_IALLREDUCE) SIZED(X, t, MPI_IREDUCE_SCATTER) \
    SIZED(X, t, MPI_IALLTOALL) SIZED(X, t, MPI_IALLTOALLV) SIZED(X, t, MPI_IALLTOALLW) SIZED(X, t, MPI_PUT) \
    SIZED(X, t, MPI_GET) SIZED(X, t, MPI_ACCUMULATE) SIZED(X, t, MPI_GET_ACCUMULATE) PLAIN(X, t, MPI_FETCH_AND_OP) \
    PLAIN(X, t, MPI_COMPARE_AND_SWAP) PLAIN(X, t, MPI_WIN_FENCE) PLAIN(X, t, MPI_WIN_START) \
    PLAIN(X, t, MPI_WIN_COMPLETE) PLAIN(X, t, MPI_WIN_POST) PLAIN(X, t, MPI_WIN_WAIT) PLAIN(X, t, MPI_WIN_TEST) \
    PLAIN(X, t, MPI_WIN_LOCK) PLAIN(X, t, MPI_WIN_UNLOCK) PLAIN(X, t, MPI_WIN_UNLOCK_ALL) PLAIN(X, t, MPI_WIN_FLUSH) \
    PLAIN(X, t, MPI_WIN_FLUSH_ALL) PLAIN(X, t, MPI_WIN_FLUSH_LOCAL) PLAIN(X, t, MPI_WIN_FLUSH_LOCAL_ALL) \
    PLAIN(X, t, MPI_WIN_SYNC)

#define PFL_COLUMNS_apmpi(X, t) \
    PFL_RECORD_COLUMNS(X, t) \
    APMPI_CALLS(APMPI_SIZES, APMPI_COUNT, X, t) \
    APMPI_CALLS(APMPI_TIMES, APMPI_TIMES, X, t) \
    APMPI_SYNC(X, t, MPI_BARRIER) APMPI_COLLECTIVES(APMPI_SYNC, X, t) \
    X(t, MPI_TOTAL_COMM_TIME, REAL, "Seconds in all these calls.") \
    X(t, MPI_TOTAL_COMM_SYNC_TIME, REAL, "Seconds of waiting in all of them; null if not timed.") \
    X(t, MPI_PROCESSOR_NAME, TEXT, "The node.") \
    PFL_MOUNT_COLUMNS(X, t)

#define APXC_FLITS(X, t, tile, channel) X(t, tile##_INQ_PRF_INCOMING_FLIT_##channel, KEY, "Flits received.")
#define APXC_STALLS(X, t, name) X(t, name##_ROWBUS_STALL_CNT, KEY, "Stalls.")

#define APXC_NETWORK_TILE(X, t, tile) \
    APXC_FLITS(X, t, tile, VC0) APXC_FLITS(X, t, tile, VC1) APXC_FLITS(X, t, tile, VC2) APXC_FLITS(X, t, tile, VC3) \
    APXC_FLITS(X, t, tile, VC4) APXC_FLITS(X, t, tile, VC5) APXC_FLITS(X, t, tile, VC6) APXC_FLITS(X, t, tile, VC7) \
    APXC_STALLS(X, t, tile##_INQ_PRF)

#define APXC_PROCESSOR_TILE(X, t, tile) \
    APXC_FLITS(X, t, tile, VC0) APXC_FLITS(X, t, tile, VC4) APXC_STALLS(X, t, tile##_INQ_PRF_REQ) \
    APXC_STALLS(X, t, tile##_INQ_PRF_RSP)

#define APXC_ROW(TILE, X, t, row) \
    TILE(X, t, row##_0) TILE(X, t, row##_1) TILE(X, t, row##_2) TILE(X, t, row##_3) TILE(X, t, row##_4) \
    TILE(X, t, row##_5) TILE(X, t, row##_6) TILE(X, t, row##_7)

#define PFL_COLUMNS_apxc(X, t) \
    PFL_RECORD_COLUMNS(X, t) \
    X(t, APXC_GROUP, INT, "The router's group.") \
    X(t, APXC_CHASSIS, INT, "The router's chassis.") \
    X(t, APXC_BLADE, INT, "The router's blade.") \
    X(t, APXC_NODE, INT, "The router's node.") \
    APXC_ROW(APXC_NETWORK_TILE, X, t, APXC_AR_RTR_0) \
    APXC_ROW(APXC_NETWORK_TILE, X, t, APXC_AR_RTR_1) \
    APXC_ROW(APXC_NETWORK_TILE, X, t, APXC_AR_RTR_2) \
    APXC_ROW(APXC_NETWORK_TILE, X, t, APXC_AR_RTR_3) \
    APXC_ROW(APXC_NETWORK_TILE, X, t, APXC_AR_RTR_4) \
    APXC_ROW(APXC_PROCESSOR_TILE, X, t, APXC_AR_RTR_PT_5) \
    PFL_MOUNT_COLUMNS(X, t)

// clang-format on
