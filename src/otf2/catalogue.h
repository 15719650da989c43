// The records of OTF2 1.1 to 3.x, written once. Fields are listed in the order they have on disk.
#pragma once

#include "base/common.h"

// clang-format off

/*
 * R(id, NAME, function, fields...), where a field is one of
 *   F(TYPE, name)          a value;
 *   LATER(TYPE, name)      a value that older writers leave out;
 *   OLD(TYPE, name)        a value that only older readers use, and that the writer derives from the later ones;
 *   LIST(COUNT, TYPE, name) a count of type COUNT, then that many values.
 * NAME is spelled as otf2-print spells it. BARE marks the events that have no length, only their one value.
 * `function` ends the name of the writer's function for the record.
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
    R(10, BUFFER_FLUSH, buffer_flush, F(TICK, stop_tick)) \
    R(11, MEASUREMENT_ON_OFF, measurement_on_off, F(U8, mode)) \
    BARE(12, ENTER, enter, F(REGION, region)) \
    BARE(13, LEAVE, leave, F(REGION, region)) \
    R(14, MPI_SEND, mpi_send, OTF2_MESSAGE(receiver)) \
    R(15, MPI_ISEND, mpi_isend, OTF2_MESSAGE(receiver) F(U64, request)) \
    BARE(16, MPI_ISEND_COMPLETE, mpi_isend_complete, F(U64, request)) \
    BARE(17, MPI_IRECV_REQUEST, mpi_irecv_request, F(U64, request)) \
    R(18, MPI_RECV, mpi_recv, OTF2_MESSAGE(sender)) \
    R(19, MPI_IRECV, mpi_irecv, OTF2_MESSAGE(sender) F(U64, request)) \
    BARE(20, MPI_REQUEST_TEST, mpi_request_test, F(U64, request)) \
    BARE(21, MPI_REQUEST_CANCELLED, mpi_request_cancelled, F(U64, request)) \
    R(22, MPI_COLLECTIVE_BEGIN, mpi_collective_begin, ) \
    R(23, MPI_COLLECTIVE_END, mpi_collective_end, OTF2_COLLECTIVE) \
    BARE(24, OMP_FORK, omp_fork, F(U32, threads)) \
    R(25, OMP_JOIN, omp_join, ) \
    R(26, OMP_ACQUIRE_LOCK, omp_acquire_lock, OTF2_LOCK) \
    R(27, OMP_RELEASE_LOCK, omp_release_lock, OTF2_LOCK) \
    BARE(28, OMP_TASK_CREATE, omp_task_create, F(U64, task)) \
    BARE(29, OMP_TASK_SWITCH, omp_task_switch, F(U64, task)) \
    BARE(30, OMP_TASK_COMPLETE, omp_task_complete, F(U64, task)) \
    R(31, METRIC, metric, F(METRIC, metric) LIST(U8, READING, values)) \
    R(32, PARAMETER_STRING, parameter_string, F(PARAMETER, parameter) F(STRING, value)) \
    R(33, PARAMETER_INT64, parameter_int64, F(PARAMETER, parameter) F(I64, value)) \
    R(34, PARAMETER_UINT64, parameter_uint64, F(PARAMETER, parameter) F(U64, value)) \
    R(35, RMA_WIN_CREATE, rma_win_create, F(RMA_WIN, window)) \
    R(36, RMA_WIN_DESTROY, rma_win_destroy, F(RMA_WIN, window)) \
    R(37, RMA_COLLECTIVE_BEGIN, rma_collective_begin, ) \
    R(38, RMA_COLLECTIVE_END, rma_collective_end, F(U8, operation) F(U32, sync_level) F(RMA_WIN, window) \
      F(U32, root) F(U64, bytes_sent) F(U64, bytes_received)) \
    R(39, RMA_GROUP_SYNC, rma_group_sync, F(U32, sync_level) F(RMA_WIN, window) F(GROUP, group)) \
    R(40, RMA_REQUEST_LOCK, rma_request_lock, OTF2_RMA_LOCK) \
    R(41, RMA_ACQUIRE_LOCK, rma_acquire_lock, OTF2_RMA_LOCK) \
    R(42, RMA_TRY_LOCK, rma_try_lock, OTF2_RMA_LOCK) \
    R(43, RMA_RELEASE_LOCK, rma_release_lock, OTF2_RMA_TARGET F(U64, lock)) \
    R(44, RMA_SYNC, rma_sync, OTF2_RMA_TARGET F(U8, sync_type)) \
    R(45, RMA_WAIT_CHANGE, rma_wait_change, F(RMA_WIN, window)) \
    R(46, RMA_PUT, rma_put, OTF2_RMA_TRANSFER) \
    R(47, RMA_GET, rma_get, OTF2_RMA_TRANSFER) \
    R(48, RMA_ATOMIC, rma_atomic, OTF2_RMA_TARGET F(U8, operation) F(U64, bytes_sent) F(U64, bytes_received) \
      F(U64, matching)) \
    R(49, RMA_OP_COMPLETE_BLOCKING, rma_op_complete_blocking, OTF2_RMA_OPERATION) \
    R(50, RMA_OP_COMPLETE_NON_BLOCKING, rma_op_complete_non_blocking, OTF2_RMA_OPERATION) \
    R(51, RMA_OP_TEST, rma_op_test, OTF2_RMA_OPERATION) \
    R(52, RMA_OP_COMPLETE_REMOTE, rma_op_complete_remote, OTF2_RMA_OPERATION) \
    R(53, THREAD_FORK, thread_fork, F(U8, paradigm) F(U32, threads)) \
    R(54, THREAD_JOIN, thread_join, F(U8, paradigm)) \
    R(55, THREAD_TEAM_BEGIN, thread_team_begin, F(COMM, team)) \
    R(56, THREAD_TEAM_END, thread_team_end, F(COMM, team)) \
    R(57, THREAD_ACQUIRE_LOCK, thread_acquire_lock, F(U8, paradigm) OTF2_LOCK) \
    R(58, THREAD_RELEASE_LOCK, thread_release_lock, F(U8, paradigm) OTF2_LOCK) \
    R(59, THREAD_TASK_CREATE, thread_task_create, OTF2_TASK) \
    R(60, THREAD_TASK_SWITCH, thread_task_switch, OTF2_TASK) \
    R(61, THREAD_TASK_COMPLETE, thread_task_complete, OTF2_TASK) \
    R(62, THREAD_CREATE, thread_create, OTF2_THREAD) \
    R(63, THREAD_BEGIN, thread_begin, OTF2_THREAD) \
    R(64, THREAD_WAIT, thread_wait, OTF2_THREAD) \
    R(65, THREAD_END, thread_end, OTF2_THREAD) \
    R(66, CALLING_CONTEXT_ENTER, calling_context_enter, F(CALLING_CONTEXT, context) F(U32, unwind_distance)) \
    R(67, CALLING_CONTEXT_LEAVE, calling_context_leave, F(CALLING_CONTEXT, context)) \
    R(68, CALLING_CONTEXT_SAMPLE, calling_context_sample, F(CALLING_CONTEXT, context) F(U32, unwind_distance) \
      F(INTERRUPT_GENERATOR, generator)) \
    R(69, IO_CREATE_HANDLE, io_create_handle, F(IO_HANDLE, handle) F(U8, mode) F(U32, creation_flags) \
      F(U32, status_flags)) \
    R(70, IO_DESTROY_HANDLE, io_destroy_handle, F(IO_HANDLE, handle)) \
    R(71, IO_DUPLICATE_HANDLE, io_duplicate_handle, F(IO_HANDLE, old_handle) F(IO_HANDLE, new_handle) \
      F(U32, status_flags)) \
    R(72, IO_SEEK, io_seek, F(IO_HANDLE, handle) F(I64, offset_requested) F(U8, whence) F(U64, offset)) \
    R(73, IO_CHANGE_FLAGS, io_change_flags, F(IO_HANDLE, handle) F(U32, status_flags)) \
    R(74, IO_DELETE_FILE, io_delete_file, F(U8, io_paradigm) F(IO_FILE, file)) \
    R(75, IO_OPERATION_BEGIN, io_operation_begin, F(IO_HANDLE, handle) F(U8, mode) F(U32, flags) F(U64, bytes) \
      F(U64, matching)) \
    R(76, IO_OPERATION_TEST, io_operation_test, OTF2_IO_OPERATION) \
    R(77, IO_OPERATION_ISSUED, io_operation_issued, OTF2_IO_OPERATION) \
    R(78, IO_OPERATION_COMPLETE, io_operation_complete, F(IO_HANDLE, handle) F(U64, bytes) F(U64, matching)) \
    R(79, IO_OPERATION_CANCELLED, io_operation_cancelled, OTF2_IO_OPERATION) \
    R(80, IO_ACQUIRE_LOCK, io_acquire_lock, OTF2_IO_LOCK) \
    R(81, IO_RELEASE_LOCK, io_release_lock, OTF2_IO_LOCK) \
    R(82, IO_TRY_LOCK, io_try_lock, OTF2_IO_LOCK) \
    R(83, PROGRAM_BEGIN, program_begin, F(STRING, program) LIST(U32, STRING, arguments)) \
    R(84, PROGRAM_END, program_end, F(I64, exit_status)) \
    R(85, NON_BLOCKING_COLLECTIVE_REQUEST, non_blocking_collective_request, F(U64, request)) \
    R(86, NON_BLOCKING_COLLECTIVE_COMPLETE, non_blocking_collective_complete, OTF2_COLLECTIVE F(U64, request)) \
    R(87, COMM_CREATE, comm_create, F(COMM, communicator)) \
    R(88, COMM_DESTROY, comm_destroy, F(COMM, communicator)) \
    R(89, MPI_PROBE, mpi_probe, F(U32, sender) F(COMM, communicator) F(U32, tag) F(U64, message)) \
    R(90, MPI_MRECV, mpi_mrecv, F(U64, message) F(U64, bytes)) \
    R(91, MPI_IMRECV_REQUEST, mpi_imrecv_request, F(U64, message) F(U64, request)) \
    R(92, MPI_IMRECV, mpi_imrecv, F(U64, request) F(U64, bytes))

#define OTF2_NAMED F(U32, id) F(STRING, name)
#define OTF2_OLD_PROPERTY F(STRING, name) OLD(STRING, text) LATER(TYPED, value)

#define OTF2_DEFINITIONS(R) \
    R(5, CLOCK_PROPERTIES, clock_properties, F(U64, resolution) F(U64, offset) F(U64, length) LATER(U64, unix_ns)) \
    R(6, PARADIGM, paradigm, F(U8, paradigm) F(STRING, name) F(U8, class)) \
    R(7, PARADIGM_PROPERTY, paradigm_property, F(U8, paradigm) F(U8, property) F(TYPED, value)) \
    R(8, IO_PARADIGM, io_paradigm, F(U8, id) F(STRING, identification) F(STRING, name) F(U8, class) F(U32, flags) \
      LIST(U8, PROPERTY, properties)) \
    R(10, STRING, string, F(U32, id) F(TEXT, text)) \
    R(11, ATTRIBUTE, stored_attribute, OTF2_NAMED F(U8, type) LATER(STRING, description)) \
    R(12, SYSTEM_TREE_NODE, system_tree_node, OTF2_NAMED F(STRING, class) F(U32, parent)) \
    R(13, LOCATION_GROUP, location_group, OTF2_NAMED F(U8, type) F(U32, node) LATER(LOCATION_GROUP, creator)) \
    R(14, LOCATION, location, F(U64, id) F(STRING, name) F(U8, type) F(U64, events) F(LOCATION_GROUP, group)) \
    R(15, REGION, stored_region, OTF2_NAMED F(STRING, description) OLD(U8, old_type) F(STRING, file) \
      F(U32, first_line) F(U32, last_line) LATER(STRING, canonical_name) LATER(U8, role) LATER(U8, paradigm) \
      LATER(U32, flags)) \
    R(16, CALLSITE, callsite, F(U32, id) F(STRING, file) F(U32, line) F(REGION, entered) F(REGION, left)) \
    R(17, CALLPATH, callpath, F(U32, id) F(U32, parent) F(REGION, region)) \
    R(18, GROUP, stored_group, OTF2_NAMED OLD(U8, old_type) LIST(U32, U64, members) LATER(U8, type) \
      LATER(U8, paradigm) LATER(U32, flags)) \
    R(19, METRIC_MEMBER, metric_member, OTF2_NAMED F(STRING, description) F(U8, type) F(U8, mode) F(U8, value_type) \
      F(U8, base) F(I64, exponent) F(STRING, unit)) \
    R(20, METRIC_CLASS, metric_class, F(U32, id) LIST(U8, U32, members) F(U8, occurrence) LATER(U8, recorder_kind)) \
    R(21, METRIC_INSTANCE, metric_instance, F(U32, id) F(METRIC, class) F(LOCATION, recorder) F(U8, scope_type) \
      F(U64, scope)) \
    R(22, COMM, comm, OTF2_NAMED F(GROUP, group) F(COMM, parent) LATER(U32, flags)) \
    R(23, PARAMETER, parameter, OTF2_NAMED F(U8, type)) \
    R(24, RMA_WIN, rma_win, OTF2_NAMED F(COMM, communicator) LATER(U32, flags)) \
    R(25, METRIC_CLASS_RECORDER, metric_class_recorder, F(METRIC, metric) F(LOCATION, recorder)) \
    R(26, SYSTEM_TREE_NODE_PROPERTY, system_tree_node_property, F(U32, node) OTF2_OLD_PROPERTY) \
    R(27, SYSTEM_TREE_NODE_DOMAIN, system_tree_node_domain, F(U32, node) F(U8, domain)) \
    R(28, LOCATION_GROUP_PROPERTY, location_group_property, F(LOCATION_GROUP, group) OTF2_OLD_PROPERTY) \
    R(29, LOCATION_PROPERTY, location_property, F(LOCATION, location) OTF2_OLD_PROPERTY) \
    R(30, CART_DIMENSION, cart_dimension, OTF2_NAMED F(U32, size) F(U8, periodic)) \
    R(31, CART_TOPOLOGY, cart_topology, OTF2_NAMED F(COMM, communicator) LIST(U8, U32, dimensions)) \
    R(32, CART_COORDINATE, cart_coordinate, F(U32, topology) F(U32, rank) LIST(U8, U32, coordinates)) \
    R(33, SOURCE_CODE_LOCATION, source_code_location, F(U32, id) F(STRING, file) F(U32, line)) \
    R(34, CALLING_CONTEXT, calling_context, F(U32, id) F(REGION, region) F(SOURCE_CODE_LOCATION, place) \
      F(CALLING_CONTEXT, parent)) \
    R(35, CALLING_CONTEXT_PROPERTY, calling_context_property, F(CALLING_CONTEXT, context) F(STRING, name) \
      F(TYPED, value)) \
    R(36, INTERRUPT_GENERATOR, interrupt_generator, OTF2_NAMED F(U8, mode) F(U8, base) F(I64, exponent) \
      F(U64, period)) \
    R(37, IO_FILE_PROPERTY, io_file_property, F(IO_FILE, file) F(STRING, name) F(TYPED, value)) \
    R(38, IO_REGULAR_FILE, io_regular_file, OTF2_NAMED F(U32, scope)) \
    R(39, IO_DIRECTORY, io_directory, OTF2_NAMED F(U32, scope)) \
    R(40, IO_HANDLE, io_handle, OTF2_NAMED F(IO_FILE, file) F(U8, io_paradigm) F(U32, flags) F(COMM, communicator) \
      F(IO_HANDLE, parent)) \
    R(41, IO_PRE_CREATED_HANDLE_STATE, io_pre_created_handle_state, F(IO_HANDLE, handle) F(U8, mode) \
      F(U32, status_flags)) \
    R(42, CALLPATH_PARAMETER, callpath_parameter, F(U32, callpath) F(PARAMETER, parameter) F(TYPED, value)) \
    R(43, INTER_COMM, inter_comm, OTF2_NAMED F(GROUP, group_a) F(GROUP, group_b) F(COMM, common) LATER(U32, flags))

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
#define OLD F
#define LIST(count, type, name) char name;
#define AS_PLACES(id, name, function, ...) struct otf2_places_##name { __VA_ARGS__ char end_; };
OTF2_EVENTS(AS_PLACES, AS_PLACES)
OTF2_DEFINITIONS(AS_PLACES)
#undef AS_PLACES
#undef LIST
#undef OLD
#undef LATER
#undef F

// clang-format on

/** The index of a field among its record's values: OTF2_FIELD(MPI_SEND, tag). */
#define OTF2_FIELD(record, field) offsetof(struct otf2_places_##record, field)

enum { OTF2_REFERENCE_KINDS = OTF2_REFERENCES_END - OTF2_STRING, OTF2_MOST_FIELDS = 11 };

/** Bytes that are not records, and the records that are neither events nor global definitions. */
enum {
    OTF2_END_OF_CHUNK = 0,
    OTF2_END_OF_BUFFER = 1,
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
    bool later, old;
};

struct otf2_kind {
    const char *name;
    const struct otf2_field *fields;
    unsigned field_count;
    bool bare;
};

/** By id. Those that OTF2 3.2 does not have are without a name. */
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
