// The numbers of the perf.data format. They are listed here since files may be newer than this machine's headers.
#pragma once

#include "base/bytes.h"

enum { PERF_RECORD_HEADER_SIZE = 8, PERF_LARGEST_RECORD = UINT16_MAX };

enum perf_record_type {
    RECORD_MMAP = 1,
    RECORD_LOST = 2,
    RECORD_COMM = 3,
    RECORD_EXIT = 4,
    RECORD_THROTTLE = 5,
    RECORD_FORK = 7,
    RECORD_SAMPLE = 9,
    RECORD_MMAP2 = 10,
    RECORD_LOST_SAMPLES = 13,
    RECORD_SWITCH = 14,
    RECORD_SWITCH_CPU_WIDE = 15,
    RECORD_KSYMBOL = 17,
    RECORD_CALLCHAIN_DEFERRED = 22,
    RECORD_LAST_OF_KERNEL = 22,
    RECORD_ATTR = 64,
    RECORD_EVENT_TYPE = 65,
    RECORD_TRACING_DATA = 66,
    RECORD_BUILD_ID = 67,
    RECORD_AUXTRACE = 71,
    RECORD_EVENT_UPDATE = 78,
    RECORD_FEATURE = 80,
    RECORD_COMPRESSED = 81,
    RECORD_COMPRESSED2 = 83,
    RECORD_LAST_OF_TOOL = 86,
    RECORD_FIRST_OF_SIMPLEPERF = 32769,
    RECORD_LAST_OF_SIMPLEPERF = 32895, /**< With room for types to come. */
};

enum perf_misc {
    MISC_MODE_MASK = 7,
    MISC_EXEC = 1 << 13,         /**< In COMM. */
    MISC_MADE_UP_FORK = 1 << 13, /**< In FORK. */
    MISC_MMAP_DATA = 1 << 13,
    MISC_SWITCH_OUT = 1 << 13,
    MISC_PREEMPTED = 1 << 14,
    MISC_MMAP_BUILD_ID = 1 << 14,
    MISC_BUILD_ID_SIZE = 1 << 15,
    MISC_DROPPED_BY_FILTER = 1 << 15, /**< In LOST_SAMPLES. */
};

enum perf_mode { MODE_UNKNOWN, MODE_KERNEL, MODE_USER, MODE_HYPERVISOR, MODE_GUEST_KERNEL, MODE_GUEST_USER };

enum perf_sample_field {
    SAMPLE_IP = 1 << 0,
    SAMPLE_TID = 1 << 1,
    SAMPLE_TIME = 1 << 2,
    SAMPLE_ADDR = 1 << 3,
    SAMPLE_READ = 1 << 4,
    SAMPLE_CALLCHAIN = 1 << 5,
    SAMPLE_ID = 1 << 6,
    SAMPLE_CPU = 1 << 7,
    SAMPLE_PERIOD = 1 << 8,
    SAMPLE_STREAM_ID = 1 << 9,
    SAMPLE_RAW = 1 << 10,
    SAMPLE_BRANCH_STACK = 1 << 11,
    SAMPLE_REGS_USER = 1 << 12,
    SAMPLE_STACK_USER = 1 << 13,
    SAMPLE_WEIGHT = 1 << 14,
    SAMPLE_IDENTIFIER = 1 << 16,
};

enum perf_read_format { READ_TIME_ENABLED = 1, READ_TIME_RUNNING = 2, READ_ID = 4, READ_GROUP = 8, READ_LOST = 16 };

enum perf_branch_option { BRANCH_CALL_STACK = 1 << 11, BRANCH_HW_INDEX = 1 << 17, BRANCH_COUNTERS = 1 << 19 };

enum { BRANCH_ENTRY_SIZE = 24, BUILD_ID_SIZE = 20 };

/** Bit numbers among an attr's flags. */
enum perf_flag {
    FLAG_INHERIT = 1,
    FLAG_EXCLUDE_USER = 4,
    FLAG_EXCLUDE_KERNEL = 5,
    FLAG_FREQUENCY = 10,
    FLAG_SAMPLE_ID_ALL = 18,
    FLAG_EXCLUDE_USER_CHAIN = 22,
    FLAG_OWN_CLOCK = 25,
    FLAG_SWITCH_RECORDS = 26,
};

enum perf_feature {
    FEATURE_TRACING_DATA = 1,
    FEATURE_BUILD_ID = 2,
    FEATURE_HOSTNAME = 3,
    FEATURE_OS_RELEASE = 4,
    FEATURE_VERSION = 5,
    FEATURE_ARCH = 6,
    FEATURE_CPU_COUNT = 7,
    FEATURE_CPU = 8,
    FEATURE_COMMAND = 11,
    FEATURE_EVENT_NAMES = 12,
    FEATURE_DIRECTORY = 24,
    FEATURE_CPU_CAPABILITIES = 28,
    FEATURE_COMPRESSED = 27,
    FEATURE_CLOCK_DATA = 29,
    FEATURE_FILES = 128, /**< From here on they are simpleperf's. */
    FEATURE_META = 129,
    FEATURE_PROTOBUF_FILES = 132,
    FEATURE_COUNT = 256,
};

static inline bool perf_is_simpleperfs(uint32_t type)
{
    return type >= RECORD_FIRST_OF_SIMPLEPERF && type <= RECORD_LAST_OF_SIMPLEPERF;
}

/** Only a record of simpleperf's own can be larger than PERF_LARGEST_RECORD. */
static inline size_t perf_record_size(const uint8_t *header, bool big_endian)
{
    size_t upper = perf_is_simpleperfs(load32(header, big_endian)) ? load16(header + 4, big_endian) : 0;
    return upper << 16 | load16(header + 6, big_endian);
}

// Markers in a call chain.
#define CONTEXT_KERNEL ((uint64_t)-128)
#define CONTEXT_USER ((uint64_t)-512)
#define CONTEXT_USER_DEFERRED ((uint64_t)-640)
#define CONTEXT_LOWEST ((uint64_t)-4095)
