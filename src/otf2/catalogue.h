// The records of OTF2 1.1 to 3.x, written once. Fields are listed in the order they have on disk.
#pragma once

#include "base/common.h"

// clang-format off

/*
 * R(id, NAME, fields...), where a field is one of
 *   F(TYPE, name)          a value;
 *   LATER(TYPE, name)      a value that older writers leave out;
 *   LIST(COUNT, TYPE, name) a count of type COUNT, then that many values.
 * NAME is spelled as otf2-print spells it. BARE marks the events that have no length, only their one value.
 */

#define OTF2_MESSAGE(peer) F(U32, peer) F(COMM, communicator) F(U32, tag) F(U64, bytes)
#define OTF2_COLLECTIVE F(U8, operation) F(COMM, communicator) F(U32, root) F(U64, bytes_sent) F(U64, bytes_received)
#define OTF2_RMA_TARGET F(RMA_WIN, window) F(U32, remote)
#define OTF2_RMA_LOCK OTF2_RMA_TARGET F(U64, lock) F(U8, lock_type)
#define OTF2_RMA_TRANSFER OTF2_RMA_TARGET F(U64, bytes) F(U64, matching)
#define OTF2_RMA_OPERATION F(RMA_WIN, window) F(U64, matching)
#define OTF2_LOCK F(U32, lock) F(U32, order)
#define OTF2_TASK F(COMM, team) F(U32, creator) F(U32, generation)
#define OTF2_THREAD F(COMM, contingent) F(U64, sequence)
#define OTF2_IO_OPERATION F(IO_HANDLE, handle) F(U64, matching)
#define OTF2_IO_LOCK F(IO_HANDLE, handle) F(U8, lock_type)

#define OTF2_EVENTS(R, BARE) \
    R(10, BUFFER_FLUSH, F(TICK, stop_tick)) \
    R(11, MEASUREMENT_ON_OFF, F(U8, mode)) \
    BARE(12, ENTER, F(REGION, region)) \
    BARE(13, LEAVE, F(REGION, region)) \
    R(14, MPI_SEND, OTF2_MESSAGE(receiver)) \
    R(15, MPI_ISEND, OTF2_MESSAGE(receiver) F(U64, request)) \
    BARE(16, MPI_ISEND_COMPLETE, F(U64, request)) \
    BARE(17, MPI_IRECV_REQUEST, F(U64, request)) \
    R(18, MPI_RECV, OTF2_MESSAGE(sender)) \
    R(19, MPI_IRECV, OTF2_MESSAGE(sender) F(U64, request)) \
    BARE(20, MPI_REQUEST_TEST, F(U64, request)) \
    BARE(21, MPI_REQUEST_CANCELLED, F(U64, request)) \
    R(22, MPI_COLLECTIVE_BEGIN, ) \
    R(23, MPI_COLLECTIVE_END, OTF2_COLLECTIVE) \
    BARE(24, OMP_FORK, F(U32, threads)) \
    R(25, OMP_JOIN, ) \
    R(26, OMP_ACQUIRE_LOCK, OTF2_LOCK) \
    R(27, OMP_RELEASE_LOCK, OTF2_LOCK) \
    BARE(28, OMP_TASK_CREATE, F(U64, task)) \
    BARE(29, OMP_TASK_SWITCH, F(U64, task)) \
    BARE(30, OMP_TASK_COMPLETE, F(U64, task)) \
    R(31, METRIC, F(METRIC, metric) LIST(U8, READING, values)) \
    R(32, PARAMETER_STRING, F(PARAMETER, parameter) F(STRING, value)) \
    R(33, PARAMETER_INT64, F(PARAMETER, parameter) F(I64, value)) \
    R(34, PARAMETER_UINT64, F(PARAMETER, parameter) F(U64, value)) \
    R(35, RMA_WIN_CREATE, F(RMA_WIN, window)) \
    R(36, RMA_WIN_DESTROY, F(RMA_WIN, window)) \
    R(37, RMA_COLLECTIVE_BEGIN, ) \
    R(38, RMA_COLLECTIVE_END, F(U8, operation) F(U32, sync_level) F(RMA_WIN, window) F(U32, root) \
                              F(U64, bytes_sent) F(U64, bytes_received)) \
    R(39, RMA_GROUP_SYNC, F(U32, sync_level) F(RMA_WIN, window) F(GROUP, group)) \
    R(40, RMA_REQUEST_LOCK, OTF2_RMA_LOCK) \
    R(41, RMA_ACQUIRE_LOCK, OTF2_RMA_LOCK) \
    R(42, RMA_TRY_LOCK, OTF2_RMA_LOCK) \
    R(43, RMA_RELEASE_LOCK, OTF2_RMA_TARGET F(U64, lock)) \
    R(44, RMA_SYNC, OTF2_RMA_TARGET F(U8, sync_type)) \
    R(45, RMA_WAIT_CHANGE, F(RMA_WIN, window)) \
    R(46, RMA_PUT, OTF2_RMA_TRANSFER) \
    R(47, RMA_GET, OTF2_RMA_TRANSFER) \
    R(48, RMA_ATOMIC, OTF2_RMA_TARGET F(U8, operation) F(U64, bytes_sent) F(U64, bytes_received) F(U64, matching)) \
    R(49, RMA_OP_COMPLETE_BLOCKING, OTF2_RMA_OPERATION) \
    R(50, RMA_OP_COMPLETE_NON_BLOCKING, OTF2_RMA_OPERATION) \
    R(51, RMA_OP_TEST, OTF2_RMA_OPERATION) \
    R(52, RMA_OP_COMPLETE_REMOTE, OTF2_RMA_OPERATION) \
    R(53, THREAD_FORK, F(U8, paradigm) F(U32, threads)) \
    R(54, THREAD_JOIN, F(U8, paradigm)) \
    R(55, THREAD_TEAM_BEGIN, F(COMM, team)) \
    R(56, THREAD_TEAM_END, F(COMM, team)) \
    R(57, THREAD_ACQUIRE_LOCK, F(U8, paradigm) OTF2_LOCK) \
    R(58, THREAD_RELEASE_LOCK, F(U8, paradigm) OTF2_LOCK) \
    R(59, THREAD_TASK_CREATE, OTF2_TASK) \
    R(60, THREAD_TASK_SWITCH, OTF2_TASK) \
    R(61, THREAD_TASK_COMPLETE, OTF2_TASK) \
    R(62, THREAD_CREATE, OTF2_THREAD) \
    R(63, THREAD_BEGIN, OTF2_THREAD) \
    R(64, THREAD_WAIT, OTF2_THREAD) \
    R(65, THREAD_END, OTF2_THREAD) \
    R(66, CALLING_CONTEXT_ENTER, F(CALLING_CONTEXT, context) F(U32, unwind_distance)) \
    R(67, CALLING_CONTEXT_LEAVE, F(CALLING_CONTEXT, context)) \
    R(68, CALLING_CONTEXT_SAMPLE, F(CALLING_CONTEXT, context) F(U32, unwind_distance) \
                                  F(INTERRUPT_GENERATOR, generator)) \
    R(69, IO_CREATE_HANDLE, F(IO_HANDLE, handle) F(U8, mode) F(U32, creation_flags) F(U32, status_flags)) \
    R(70, IO_DESTROY_HANDLE, F(IO_HANDLE, handle)) \
    R(71, IO_DUPLICATE_HANDLE, F(IO_HANDLE, old_handle) F(IO_HANDLE, new_handle) F(U32, status_flags)) \
    R(72, IO_SEEK, F(IO_HANDLE, handle) F(I64, offset_requested) F(U8, whence) F(U64, offset)) \
    R(73, IO_CHANGE_FLAGS, F(IO_HANDLE, handle) F(U32, status_flags)) \
    R(74, IO_DELETE_FILE, F(U8, io_paradigm) F(IO_FILE, file)) \
    R(75, IO_OPERATION_BEGIN, F(IO_HANDLE, handle) F(U8, mode) F(U32, flags) F(U64, bytes) F(U64, matching)) \
    R(76, IO_OPERATION_TEST, OTF2_IO_OPERATION) \
    R(77, IO_OPERATION_ISSUED, OTF2_IO_OPERATION) \
    R(78, IO_OPERATION_COMPLETE, F(IO_HANDLE, handle) F(U64, bytes) F(U64, matching)) \
    R(79, IO_OPERATION_CANCELLED, OTF2_IO_OPERATION) \
    R(80, IO_ACQUIRE_LOCK, OTF2_IO_LOCK) \
    R(81, IO_RELEASE_LOCK, OTF2_IO_LOCK) \
    R(82, IO_TRY_LOCK, OTF2_IO_LOCK) \
    R(83, PROGRAM_BEGIN, F(STRING, program) LIST(U32, STRING, arguments)) \
    R(84, PROGRAM_END, F(I64, exit_status)) \
    R(85, NON_BLOCKING_COLLECTIVE_REQUEST, F(U64, request)) \
    R(86, NON_BLOCKING_COLLECTIVE_COMPLETE, OTF2_COLLECTIVE F(U64, request)) \
    R(87, COMM_CREATE, F(COMM, communicator)) \
    R(88, COMM_DESTROY, F(COMM, communicator))

#define OTF2_NAMED F(U32, id) F(STRING, name)
#define OTF2_OLD_PROPERTY F(STRING, name) F(STRING, text) LATER(TYPED, value)

#define OTF2_DEFINITIONS(R) \
    R(5, CLOCK_PROPERTIES, F(U64, resolution) F(U64, offset) F(U64, length) LATER(U64, unix_ns)) \
    R(6, PARADIGM, F(U8, paradigm) F(STRING, name) F(U8, class)) \
    R(7, PARADIGM_PROPERTY, F(U8, paradigm) F(U8, property) F(TYPED, value)) \
    R(8, IO_PARADIGM, F(U8, id) F(STRING, identification) F(STRING, name) F(U8, class) F(U32, flags) \
                      LIST(U8, PROPERTY, properties)) \
    R(10, STRING, F(U32, id) F(TEXT, text)) \
    R(11, ATTRIBUTE, OTF2_NAMED F(U8, type) LATER(STRING, description)) \
    R(12, SYSTEM_TREE_NODE, OTF2_NAMED F(STRING, class) F(U32, parent)) \
    R(13, LOCATION_GROUP, OTF2_NAMED F(U8, type) F(U32, node) LATER(LOCATION_GROUP, creator)) \
    R(14, LOCATION, F(U64, id) F(STRING, name) F(U8, type) F(U64, events) F(LOCATION_GROUP, group)) \
    R(15, REGION, OTF2_NAMED F(STRING, description) F(U8, old_type) F(STRING, file) F(U32, first_line) \
                  F(U32, last_line) LATER(STRING, canonical_name) LATER(U8, role) LATER(U8, paradigm) \
                  LATER(U32, flags)) \
    R(16, CALLSITE, F(U32, id) F(STRING, file) F(U32, line) F(REGION, entered) F(REGION, left)) \
    R(17, CALLPATH, F(U32, id) F(U32, parent) F(REGION, region)) \
    R(18, GROUP, OTF2_NAMED F(U8, old_type) LIST(U32, U64, members) LATER(U8, type) LATER(U8, paradigm) \
                 LATER(U32, flags)) \
    R(19, METRIC_MEMBER, OTF2_NAMED F(STRING, description) F(U8, type) F(U8, mode) F(U8, value_type) F(U8, base) \
                         F(I64, exponent) F(STRING, unit)) \
    R(20, METRIC_CLASS, F(U32, id) LIST(U8, U32, members) F(U8, occurrence) LATER(U8, recorder_kind)) \
    R(21, METRIC_INSTANCE, F(U32, id) F(METRIC, class) F(LOCATION, recorder) F(U8, scope_type) F(U64, scope)) \
    R(22, COMM, OTF2_NAMED F(GROUP, group) F(COMM, parent) LATER(U32, flags)) \
    R(23, PARAMETER, OTF2_NAMED F(U8, type)) \
    R(24, RMA_WIN, OTF2_NAMED F(COMM, communicator) LATER(U32, flags)) \
    R(25, METRIC_CLASS_RECORDER, F(METRIC, metric) F(LOCATION, recorder)) \
    R(26, SYSTEM_TREE_NODE_PROPERTY, F(U32, node) OTF2_OLD_PROPERTY) \
    R(27, SYSTEM_TREE_NODE_DOMAIN, F(U32, node) F(U8, domain)) \
    R(28, LOCATION_GROUP_PROPERTY, F(LOCATION_GROUP, group) OTF2_OLD_PROPERTY) \
    R(29, LOCATION_PROPERTY, F(LOCATION, location) OTF2_OLD_PROPERTY) \
    R(30, CART_DIMENSION, OTF2_NAMED F(U32, size) F(U8, periodic)) \
    R(31, CART_TOPOLOGY, OTF2_NAMED F(COMM, communicator) LIST(U8, U32, dimensions)) \
    R(32, CART_COORDINATE, F(U32, topology) F(U32, rank) LIST(U8, U32, coordinates)) \
    R(33, SOURCE_CODE_LOCATION, F(U32, id) F(STRING, file) F(U32, line)) \
    R(34, CALLING_CONTEXT, F(U32, id) F(REGION, region) F(SOURCE_CODE_LOCATION, place) F(CALLING_CONTEXT, parent)) \
    R(35, CALLING_CONTEXT_PROPERTY, F(CALLING_CONTEXT, context) F(STRING, name) F(TYPED, value)) \
    R(36, INTERRUPT_GENERATOR, OTF2_NAMED F(U8, mode) F(U8, base) F(I64, exponent) F(U64, period)) \
    R(37, IO_FILE_PROPERTY, F(IO_FILE, file) F(STRING, name) F(TYPED, value)) \
    R(38, IO_REGULAR_FILE, OTF2_NAMED F(U32, scope)) \
    R(39, IO_DIRECTORY, OTF2_NAMED F(U32, scope)) \
    R(40, IO_HANDLE, OTF2_NAMED F(IO_FILE, file) F(U8, io_paradigm) F(U32, flags) F(COMM, communicator) \
                     F(IO_HANDLE, parent)) \
    R(41, IO_PRE_CREATED_HANDLE_STATE, F(IO_HANDLE, handle) F(U8, mode) F(U32, status_flags)) \
    R(42, CALLPATH_PARAMETER, F(U32, callpath) F(PARAMETER, parameter) F(TYPED, value)) \
    R(43, INTER_COMM, OTF2_NAMED F(GROUP, group_a) F(GROUP, group_b) F(COMM, common) LATER(U32, flags))

/** The types that refer to a definition, in the order of both their type codes and their mapping tables. */
#define OTF2_REFERENCES(X) \
    X(STRING, "string") X(ATTRIBUTE, "attribute") X(LOCATION, "location") X(REGION, "region") X(GROUP, "group") \
    X(METRIC, "metric") X(COMM, "communicator") X(PARAMETER, "parameter") X(RMA_WIN, "RMA window") \
    X(SOURCE_CODE_LOCATION, "source location") X(CALLING_CONTEXT, "calling context") \
    X(INTERRUPT_GENERATOR, "interrupt generator") X(IO_FILE, "I/O file") X(IO_HANDLE, "I/O handle") \
    X(LOCATION_GROUP, "location group")

enum otf2_type {
    // The codes that files use.
    OTF2_U8 = 1, OTF2_U16, OTF2_U32, OTF2_U64, OTF2_I8, OTF2_I16, OTF2_I32, OTF2_I64, OTF2_FLOAT, OTF2_DOUBLE,
#define AS_TYPE(type, noun) OTF2_##type,
    OTF2_REFERENCES(AS_TYPE)
#undef AS_TYPE
    OTF2_REFERENCES_END,
    OTF2_METRIC_MEMBER = 256, /**< Referred to by metric classes only, so files have no code for it. */
    // Layouts that only fields have.
    OTF2_TICK,       /**< Eight bytes, not compressed. */
    OTF2_TEXT,       /**< Ended by a NUL. */
    OTF2_TYPED,      /**< A type code, then a value of that type. */
    OTF2_READING,    /**< A type code, then 64 compressed bits. */
    OTF2_PROPERTY,   /**< A one-byte key, then as TYPED. */
    OTF2_KEYED,      /**< An attribute id, then as TYPED. */
};

enum otf2_event_id {
#define AS_ID(id, name, ...) OTF2_EVENT_##name = (id),
    OTF2_EVENTS(AS_ID, AS_ID)
#undef AS_ID
};

enum otf2_definition_id {
#define AS_ID(id, name, ...) OTF2_DEF_##name = (id),
    OTF2_DEFINITIONS(AS_ID)
#undef AS_ID
};

// A struct for each record with a member for each field, from which OTF2_FIELD takes an index.
#define F(type, name) char name;
#define LATER F
#define LIST(count, type, name) char name;
#define AS_PLACES(id, name, ...) struct otf2_places_##name { __VA_ARGS__ char end_; };
OTF2_EVENTS(AS_PLACES, AS_PLACES)
OTF2_DEFINITIONS(AS_PLACES)
#undef AS_PLACES
#undef LIST
#undef LATER
#undef F

// clang-format on

/** The index of a field among its record's values: OTF2_FIELD(MPI_SEND, tag). */
#define OTF2_FIELD(record, field) offsetof(struct otf2_places_##record, field)

enum { OTF2_REFERENCE_KINDS = OTF2_REFERENCES_END - OTF2_STRING, OTF2_MOST_FIELDS = 11 };

/** Bytes that are not records, and the records that are neither events nor global definitions. */
enum {
    OTF2_END_OF_CHUNK = 0,
    OTF2_END_OF_FILE = 2,
    OTF2_CHUNK_HEADER = 3,
    OTF2_TIMESTAMP = 5,
    OTF2_ATTRIBUTE_LIST = 6,
    OTF2_MAPPING_TABLE = 5,
    OTF2_CLOCK_OFFSET = 6,
    OTF2_LITTLE_ENDIAN = 0x42,
    OTF2_BIG_ENDIAN = 0x23,
    OTF2_ALL_ONES = 0xff, /**< As the width of a compressed value; as a length, eight more bytes hold it. */
};

struct otf2_field {
    const char *name;
    enum otf2_type type;
    enum otf2_type count_type; /**< Set for a list. */
    bool later;
};

struct otf2_kind {
    const char *name;
    const struct otf2_field *fields;
    unsigned field_count;
    bool bare;
};

/** By id. Those that OTF2 3.0 does not have are without a name. */
extern const struct otf2_kind otf2_events[256], otf2_definitions[256];
extern const struct otf2_kind otf2_attribute_list;

static inline bool otf2_is_reference(unsigned type)
{
    return type >= OTF2_STRING && type < OTF2_REFERENCES_END;
}

/** What a reference type is called in a message. */
const char *otf2_reference_noun(enum otf2_type type);
/** A paradigm as otf2-print spells it, or NULL. */
const char *otf2_paradigm_name(uint64_t paradigm);
