/**
 * A function for each event and definition of OTF2 3.2. Include otf2_writer.h, which includes this.
 *
 * The parameters are libotf2's, in its order: OTF2_EvtWriter_MpiSend() is pfl_otf2_mpi_send(), and
 * OTF2_GlobalDefWriter_WriteRegion() is pfl_otf2_define_region(). A struct pfl_otf2_value stands for a type and a
 * value. Names and other text are the ids of strings, and `attributes` may be NULL.
 */
#ifndef PERFLOOM_OTF2_RECORDS_H
#define PERFLOOM_OTF2_RECORDS_H

#ifndef PERFLOOM_OTF2_WRITER_H
#error "include <perfloom/otf2_writer.h>"
#endif

#ifdef __cplusplus
extern "C" {
#endif

/** What every event starts with. Times on one writer never decrease. */
#define PFL_OTF2_EVENT pfl_otf2_writer *writer, const struct pfl_otf2_attributes *attributes, uint64_t time

/* Events */

PFL_API pfl_otf2_status pfl_otf2_buffer_flush(PFL_OTF2_EVENT, uint64_t stop_tick);
PFL_API pfl_otf2_status pfl_otf2_measurement_on_off(PFL_OTF2_EVENT, uint8_t mode);
PFL_API pfl_otf2_status pfl_otf2_enter(PFL_OTF2_EVENT, uint32_t region);
PFL_API pfl_otf2_status pfl_otf2_leave(PFL_OTF2_EVENT, uint32_t region);

/* MPI */

PFL_API pfl_otf2_status pfl_otf2_mpi_send(PFL_OTF2_EVENT, uint32_t receiver, uint32_t communicator, uint32_t tag,
                                          uint64_t bytes);
PFL_API pfl_otf2_status pfl_otf2_mpi_isend(PFL_OTF2_EVENT, uint32_t receiver, uint32_t communicator, uint32_t tag,
                                           uint64_t bytes, uint64_t request);
PFL_API pfl_otf2_status pfl_otf2_mpi_isend_complete(PFL_OTF2_EVENT, uint64_t request);
PFL_API pfl_otf2_status pfl_otf2_mpi_irecv_request(PFL_OTF2_EVENT, uint64_t request);
PFL_API pfl_otf2_status pfl_otf2_mpi_recv(PFL_OTF2_EVENT, uint32_t sender, uint32_t communicator, uint32_t tag,
                                          uint64_t bytes);
PFL_API pfl_otf2_status pfl_otf2_mpi_irecv(PFL_OTF2_EVENT, uint32_t sender, uint32_t communicator, uint32_t tag,
                                           uint64_t bytes, uint64_t request);
PFL_API pfl_otf2_status pfl_otf2_mpi_request_test(PFL_OTF2_EVENT, uint64_t request);
PFL_API pfl_otf2_status pfl_otf2_mpi_request_cancelled(PFL_OTF2_EVENT, uint64_t request);
PFL_API pfl_otf2_status pfl_otf2_mpi_collective_begin(PFL_OTF2_EVENT);
PFL_API pfl_otf2_status pfl_otf2_mpi_collective_end(PFL_OTF2_EVENT, uint8_t operation, uint32_t communicator,
                                                    uint32_t root, uint64_t bytes_sent, uint64_t bytes_received);

/* OpenMP before OTF2 1.2; the thread events replace these */

PFL_API pfl_otf2_status pfl_otf2_omp_fork(PFL_OTF2_EVENT, uint32_t threads);
PFL_API pfl_otf2_status pfl_otf2_omp_join(PFL_OTF2_EVENT);
PFL_API pfl_otf2_status pfl_otf2_omp_acquire_lock(PFL_OTF2_EVENT, uint32_t lock, uint32_t order);
PFL_API pfl_otf2_status pfl_otf2_omp_release_lock(PFL_OTF2_EVENT, uint32_t lock, uint32_t order);
PFL_API pfl_otf2_status pfl_otf2_omp_task_create(PFL_OTF2_EVENT, uint64_t task);
PFL_API pfl_otf2_status pfl_otf2_omp_task_switch(PFL_OTF2_EVENT, uint64_t task);
PFL_API pfl_otf2_status pfl_otf2_omp_task_complete(PFL_OTF2_EVENT, uint64_t task);

/* Metrics and parameters */

PFL_API pfl_otf2_status pfl_otf2_metric(PFL_OTF2_EVENT, uint32_t metric, uint8_t values_count,
                                        const struct pfl_otf2_value *values);
PFL_API pfl_otf2_status pfl_otf2_parameter_string(PFL_OTF2_EVENT, uint32_t parameter, uint32_t value);
PFL_API pfl_otf2_status pfl_otf2_parameter_int64(PFL_OTF2_EVENT, uint32_t parameter, int64_t value);
PFL_API pfl_otf2_status pfl_otf2_parameter_uint64(PFL_OTF2_EVENT, uint32_t parameter, uint64_t value);

/* One-sided communication */

PFL_API pfl_otf2_status pfl_otf2_rma_win_create(PFL_OTF2_EVENT, uint32_t window);
PFL_API pfl_otf2_status pfl_otf2_rma_win_destroy(PFL_OTF2_EVENT, uint32_t window);
PFL_API pfl_otf2_status pfl_otf2_rma_collective_begin(PFL_OTF2_EVENT);
PFL_API pfl_otf2_status pfl_otf2_rma_collective_end(PFL_OTF2_EVENT, uint8_t operation, uint32_t sync_level,
                                                    uint32_t window, uint32_t root, uint64_t bytes_sent,
                                                    uint64_t bytes_received);
PFL_API pfl_otf2_status pfl_otf2_rma_group_sync(PFL_OTF2_EVENT, uint32_t sync_level, uint32_t window, uint32_t group);
PFL_API pfl_otf2_status pfl_otf2_rma_request_lock(PFL_OTF2_EVENT, uint32_t window, uint32_t remote, uint64_t lock,
                                                  uint8_t lock_type);
PFL_API pfl_otf2_status pfl_otf2_rma_acquire_lock(PFL_OTF2_EVENT, uint32_t window, uint32_t remote, uint64_t lock,
                                                  uint8_t lock_type);
PFL_API pfl_otf2_status pfl_otf2_rma_try_lock(PFL_OTF2_EVENT, uint32_t window, uint32_t remote, uint64_t lock,
                                              uint8_t lock_type);
PFL_API pfl_otf2_status pfl_otf2_rma_release_lock(PFL_OTF2_EVENT, uint32_t window, uint32_t remote, uint64_t lock);
PFL_API pfl_otf2_status pfl_otf2_rma_sync(PFL_OTF2_EVENT, uint32_t window, uint32_t remote, uint8_t sync_type);
PFL_API pfl_otf2_status pfl_otf2_rma_wait_change(PFL_OTF2_EVENT, uint32_t window);
PFL_API pfl_otf2_status pfl_otf2_rma_put(PFL_OTF2_EVENT, uint32_t window, uint32_t remote, uint64_t bytes,
                                         uint64_t matching);
PFL_API pfl_otf2_status pfl_otf2_rma_get(PFL_OTF2_EVENT, uint32_t window, uint32_t remote, uint64_t bytes,
                                         uint64_t matching);
PFL_API pfl_otf2_status pfl_otf2_rma_atomic(PFL_OTF2_EVENT, uint32_t window, uint32_t remote, uint8_t operation,
                                            uint64_t bytes_sent, uint64_t bytes_received, uint64_t matching);
PFL_API pfl_otf2_status pfl_otf2_rma_op_complete_blocking(PFL_OTF2_EVENT, uint32_t window, uint64_t matching);
PFL_API pfl_otf2_status pfl_otf2_rma_op_complete_non_blocking(PFL_OTF2_EVENT, uint32_t window, uint64_t matching);
PFL_API pfl_otf2_status pfl_otf2_rma_op_test(PFL_OTF2_EVENT, uint32_t window, uint64_t matching);
PFL_API pfl_otf2_status pfl_otf2_rma_op_complete_remote(PFL_OTF2_EVENT, uint32_t window, uint64_t matching);

/* Threads */

PFL_API pfl_otf2_status pfl_otf2_thread_fork(PFL_OTF2_EVENT, uint8_t paradigm, uint32_t threads);
PFL_API pfl_otf2_status pfl_otf2_thread_join(PFL_OTF2_EVENT, uint8_t paradigm);
PFL_API pfl_otf2_status pfl_otf2_thread_team_begin(PFL_OTF2_EVENT, uint32_t team);
PFL_API pfl_otf2_status pfl_otf2_thread_team_end(PFL_OTF2_EVENT, uint32_t team);
PFL_API pfl_otf2_status pfl_otf2_thread_acquire_lock(PFL_OTF2_EVENT, uint8_t paradigm, uint32_t lock, uint32_t order);
PFL_API pfl_otf2_status pfl_otf2_thread_release_lock(PFL_OTF2_EVENT, uint8_t paradigm, uint32_t lock, uint32_t order);
PFL_API pfl_otf2_status pfl_otf2_thread_task_create(PFL_OTF2_EVENT, uint32_t team, uint32_t creator,
                                                    uint32_t generation);
PFL_API pfl_otf2_status pfl_otf2_thread_task_switch(PFL_OTF2_EVENT, uint32_t team, uint32_t creator,
                                                    uint32_t generation);
PFL_API pfl_otf2_status pfl_otf2_thread_task_complete(PFL_OTF2_EVENT, uint32_t team, uint32_t creator,
                                                      uint32_t generation);
PFL_API pfl_otf2_status pfl_otf2_thread_create(PFL_OTF2_EVENT, uint32_t contingent, uint64_t sequence);
PFL_API pfl_otf2_status pfl_otf2_thread_begin(PFL_OTF2_EVENT, uint32_t contingent, uint64_t sequence);
PFL_API pfl_otf2_status pfl_otf2_thread_wait(PFL_OTF2_EVENT, uint32_t contingent, uint64_t sequence);
PFL_API pfl_otf2_status pfl_otf2_thread_end(PFL_OTF2_EVENT, uint32_t contingent, uint64_t sequence);

/* Calling contexts */

PFL_API pfl_otf2_status pfl_otf2_calling_context_enter(PFL_OTF2_EVENT, uint32_t context, uint32_t unwind_distance);
PFL_API pfl_otf2_status pfl_otf2_calling_context_leave(PFL_OTF2_EVENT, uint32_t context);
PFL_API pfl_otf2_status pfl_otf2_calling_context_sample(PFL_OTF2_EVENT, uint32_t context, uint32_t unwind_distance,
                                                        uint32_t generator);

/* I/O */

PFL_API pfl_otf2_status pfl_otf2_io_create_handle(PFL_OTF2_EVENT, uint32_t handle, uint8_t mode,
                                                  uint32_t creation_flags, uint32_t status_flags);
PFL_API pfl_otf2_status pfl_otf2_io_destroy_handle(PFL_OTF2_EVENT, uint32_t handle);
PFL_API pfl_otf2_status pfl_otf2_io_duplicate_handle(PFL_OTF2_EVENT, uint32_t old_handle, uint32_t new_handle,
                                                     uint32_t status_flags);
PFL_API pfl_otf2_status pfl_otf2_io_seek(PFL_OTF2_EVENT, uint32_t handle, int64_t offset_requested, uint8_t whence,
                                         uint64_t offset);
PFL_API pfl_otf2_status pfl_otf2_io_change_flags(PFL_OTF2_EVENT, uint32_t handle, uint32_t status_flags);
PFL_API pfl_otf2_status pfl_otf2_io_delete_file(PFL_OTF2_EVENT, uint8_t io_paradigm, uint32_t file);
PFL_API pfl_otf2_status pfl_otf2_io_operation_begin(PFL_OTF2_EVENT, uint32_t handle, uint8_t mode, uint32_t flags,
                                                    uint64_t bytes, uint64_t matching);
PFL_API pfl_otf2_status pfl_otf2_io_operation_test(PFL_OTF2_EVENT, uint32_t handle, uint64_t matching);
PFL_API pfl_otf2_status pfl_otf2_io_operation_issued(PFL_OTF2_EVENT, uint32_t handle, uint64_t matching);
PFL_API pfl_otf2_status pfl_otf2_io_operation_complete(PFL_OTF2_EVENT, uint32_t handle, uint64_t bytes,
                                                       uint64_t matching);
PFL_API pfl_otf2_status pfl_otf2_io_operation_cancelled(PFL_OTF2_EVENT, uint32_t handle, uint64_t matching);
PFL_API pfl_otf2_status pfl_otf2_io_acquire_lock(PFL_OTF2_EVENT, uint32_t handle, uint8_t lock_type);
PFL_API pfl_otf2_status pfl_otf2_io_release_lock(PFL_OTF2_EVENT, uint32_t handle, uint8_t lock_type);
PFL_API pfl_otf2_status pfl_otf2_io_try_lock(PFL_OTF2_EVENT, uint32_t handle, uint8_t lock_type);

/* Programs */

PFL_API pfl_otf2_status pfl_otf2_program_begin(PFL_OTF2_EVENT, uint32_t program, uint32_t arguments_count,
                                               const uint32_t *arguments);
PFL_API pfl_otf2_status pfl_otf2_program_end(PFL_OTF2_EVENT, int64_t exit_status);

/* Non-blocking collectives, and communicators */

PFL_API pfl_otf2_status pfl_otf2_non_blocking_collective_request(PFL_OTF2_EVENT, uint64_t request);
PFL_API pfl_otf2_status pfl_otf2_non_blocking_collective_complete(PFL_OTF2_EVENT, uint8_t operation,
                                                                  uint32_t communicator, uint32_t root,
                                                                  uint64_t bytes_sent, uint64_t bytes_received,
                                                                  uint64_t request);
PFL_API pfl_otf2_status pfl_otf2_comm_create(PFL_OTF2_EVENT, uint32_t communicator);
PFL_API pfl_otf2_status pfl_otf2_comm_destroy(PFL_OTF2_EVENT, uint32_t communicator);

/* Probes, and the receives of the messages that they match. Readers before OTF2 3.2 skip these. */

/** `message` is PFL_OTF2_UNDEFINED_64 for MPI_Probe and MPI_Iprobe, which leave the message in its queue. */
PFL_API pfl_otf2_status pfl_otf2_mpi_probe(PFL_OTF2_EVENT, uint32_t sender, uint32_t communicator, uint32_t tag,
                                           uint64_t message);
PFL_API pfl_otf2_status pfl_otf2_mpi_mrecv(PFL_OTF2_EVENT, uint64_t message, uint64_t bytes);
PFL_API pfl_otf2_status pfl_otf2_mpi_imrecv_request(PFL_OTF2_EVENT, uint64_t message, uint64_t request);
PFL_API pfl_otf2_status pfl_otf2_mpi_imrecv(PFL_OTF2_EVENT, uint64_t request, uint64_t bytes);

/* Definitions that are only global */

PFL_API pfl_otf2_status pfl_otf2_define_clock_properties(pfl_otf2_writer *writer, uint64_t resolution, uint64_t offset,
                                                         uint64_t length, uint64_t unix_ns);
PFL_API pfl_otf2_status pfl_otf2_define_paradigm(pfl_otf2_writer *writer, uint8_t paradigm, uint32_t name,
                                                 uint8_t paradigm_class);
PFL_API pfl_otf2_status pfl_otf2_define_paradigm_property(pfl_otf2_writer *writer, uint8_t paradigm, uint8_t property,
                                                          struct pfl_otf2_value value);
PFL_API pfl_otf2_status pfl_otf2_define_io_paradigm(pfl_otf2_writer *writer, uint8_t id, uint32_t identification,
                                                    uint32_t name, uint8_t io_paradigm_class, uint32_t flags,
                                                    uint8_t properties_count, const struct pfl_otf2_value *properties);

/* Definitions, global or local */

PFL_API pfl_otf2_status pfl_otf2_define_string(pfl_otf2_writer *writer, uint32_t id, const char *text);
PFL_API pfl_otf2_status pfl_otf2_define_attribute(pfl_otf2_writer *writer, uint32_t id, uint32_t name,
                                                  uint32_t description, uint8_t type);
PFL_API pfl_otf2_status pfl_otf2_define_system_tree_node(pfl_otf2_writer *writer, uint32_t id, uint32_t name,
                                                         uint32_t node_class, uint32_t parent);
PFL_API pfl_otf2_status pfl_otf2_define_location_group(pfl_otf2_writer *writer, uint32_t id, uint32_t name,
                                                       uint8_t type, uint32_t node, uint32_t creator);
PFL_API pfl_otf2_status pfl_otf2_define_location(pfl_otf2_writer *writer, uint64_t id, uint32_t name, uint8_t type,
                                                 uint64_t events, uint32_t group);
PFL_API pfl_otf2_status pfl_otf2_define_region(pfl_otf2_writer *writer, uint32_t id, uint32_t name,
                                               uint32_t canonical_name, uint32_t description, uint8_t role,
                                               uint8_t paradigm, uint32_t flags, uint32_t file, uint32_t first_line,
                                               uint32_t last_line);
PFL_API pfl_otf2_status pfl_otf2_define_callsite(pfl_otf2_writer *writer, uint32_t id, uint32_t file, uint32_t line,
                                                 uint32_t entered, uint32_t left);
PFL_API pfl_otf2_status pfl_otf2_define_callpath(pfl_otf2_writer *writer, uint32_t id, uint32_t parent,
                                                 uint32_t region);
PFL_API pfl_otf2_status pfl_otf2_define_group(pfl_otf2_writer *writer, uint32_t id, uint32_t name, uint8_t type,
                                              uint8_t paradigm, uint32_t flags, uint32_t members_count,
                                              const uint64_t *members);
PFL_API pfl_otf2_status pfl_otf2_define_metric_member(pfl_otf2_writer *writer, uint32_t id, uint32_t name,
                                                      uint32_t description, uint8_t type, uint8_t mode,
                                                      uint8_t value_type, uint8_t base, int64_t exponent,
                                                      uint32_t unit);
PFL_API pfl_otf2_status pfl_otf2_define_metric_class(pfl_otf2_writer *writer, uint32_t id, uint8_t members_count,
                                                     const uint32_t *members, uint8_t occurrence,
                                                     uint8_t recorder_kind);
PFL_API pfl_otf2_status pfl_otf2_define_metric_instance(pfl_otf2_writer *writer, uint32_t id, uint32_t metric_class,
                                                        uint64_t recorder, uint8_t scope_type, uint64_t scope);
PFL_API pfl_otf2_status pfl_otf2_define_comm(pfl_otf2_writer *writer, uint32_t id, uint32_t name, uint32_t group,
                                             uint32_t parent, uint32_t flags);
PFL_API pfl_otf2_status pfl_otf2_define_parameter(pfl_otf2_writer *writer, uint32_t id, uint32_t name, uint8_t type);
PFL_API pfl_otf2_status pfl_otf2_define_rma_win(pfl_otf2_writer *writer, uint32_t id, uint32_t name,
                                                uint32_t communicator, uint32_t flags);
PFL_API pfl_otf2_status pfl_otf2_define_metric_class_recorder(pfl_otf2_writer *writer, uint32_t metric,
                                                              uint64_t recorder);
PFL_API pfl_otf2_status pfl_otf2_define_system_tree_node_property(pfl_otf2_writer *writer, uint32_t node, uint32_t name,
                                                                  struct pfl_otf2_value value);
PFL_API pfl_otf2_status pfl_otf2_define_system_tree_node_domain(pfl_otf2_writer *writer, uint32_t node, uint8_t domain);
PFL_API pfl_otf2_status pfl_otf2_define_location_group_property(pfl_otf2_writer *writer, uint32_t group, uint32_t name,
                                                                struct pfl_otf2_value value);
PFL_API pfl_otf2_status pfl_otf2_define_location_property(pfl_otf2_writer *writer, uint64_t location, uint32_t name,
                                                          struct pfl_otf2_value value);
PFL_API pfl_otf2_status pfl_otf2_define_cart_dimension(pfl_otf2_writer *writer, uint32_t id, uint32_t name,
                                                       uint32_t size, uint8_t periodic);
PFL_API pfl_otf2_status pfl_otf2_define_cart_topology(pfl_otf2_writer *writer, uint32_t id, uint32_t name,
                                                      uint32_t communicator, uint8_t dimensions_count,
                                                      const uint32_t *dimensions);
PFL_API pfl_otf2_status pfl_otf2_define_cart_coordinate(pfl_otf2_writer *writer, uint32_t topology, uint32_t rank,
                                                        uint8_t coordinates_count, const uint32_t *coordinates);
PFL_API pfl_otf2_status pfl_otf2_define_source_code_location(pfl_otf2_writer *writer, uint32_t id, uint32_t file,
                                                             uint32_t line);
PFL_API pfl_otf2_status pfl_otf2_define_calling_context(pfl_otf2_writer *writer, uint32_t id, uint32_t region,
                                                        uint32_t place, uint32_t parent);
PFL_API pfl_otf2_status pfl_otf2_define_calling_context_property(pfl_otf2_writer *writer, uint32_t context,
                                                                 uint32_t name, struct pfl_otf2_value value);
PFL_API pfl_otf2_status pfl_otf2_define_interrupt_generator(pfl_otf2_writer *writer, uint32_t id, uint32_t name,
                                                            uint8_t mode, uint8_t base, int64_t exponent,
                                                            uint64_t period);
PFL_API pfl_otf2_status pfl_otf2_define_io_file_property(pfl_otf2_writer *writer, uint32_t file, uint32_t name,
                                                         struct pfl_otf2_value value);
PFL_API pfl_otf2_status pfl_otf2_define_io_regular_file(pfl_otf2_writer *writer, uint32_t id, uint32_t name,
                                                        uint32_t scope);
PFL_API pfl_otf2_status pfl_otf2_define_io_directory(pfl_otf2_writer *writer, uint32_t id, uint32_t name,
                                                     uint32_t scope);
PFL_API pfl_otf2_status pfl_otf2_define_io_handle(pfl_otf2_writer *writer, uint32_t id, uint32_t name, uint32_t file,
                                                  uint8_t io_paradigm, uint32_t flags, uint32_t communicator,
                                                  uint32_t parent);
PFL_API pfl_otf2_status pfl_otf2_define_io_pre_created_handle_state(pfl_otf2_writer *writer, uint32_t handle,
                                                                    uint8_t mode, uint32_t status_flags);
PFL_API pfl_otf2_status pfl_otf2_define_callpath_parameter(pfl_otf2_writer *writer, uint32_t callpath,
                                                           uint32_t parameter, struct pfl_otf2_value value);
PFL_API pfl_otf2_status pfl_otf2_define_inter_comm(pfl_otf2_writer *writer, uint32_t id, uint32_t name,
                                                   uint32_t group_a, uint32_t group_b, uint32_t common, uint32_t flags);

/* Entries and exits are most of any trace, and cost less than a call does, so their usual case is inline. */

/** How every writer starts. Not for the caller's use. */
struct pfl_otf2_cursor {
    uint8_t *pos;
    uintptr_t limit; /**< The chunk's end, while events may be stored right away. Otherwise 0. */
    uint64_t time, count;
};

static inline pfl_otf2_status pfl_otf2_enter_or_leave(bool enter, PFL_OTF2_EVENT, uint32_t region)
{
    struct pfl_otf2_cursor *cursor = (struct pfl_otf2_cursor *)writer;
    if (__builtin_expect(attributes || !cursor || time < cursor->time || region > UINT16_MAX ||
                             (uintptr_t)cursor->pos + 15 >= cursor->limit,
                         0))
        return (enter ? pfl_otf2_enter : pfl_otf2_leave)(writer, attributes, time, region);
    uint8_t *stamp = cursor->pos, *record = stamp + (size_t)((time != cursor->time) | !time) * 9;
    uint8_t width = (uint8_t)((region != 0) + (region > UINT8_MAX));
    cursor->pos = record + 2 + width;
    cursor->time = time;
    cursor->count++;
    stamp[0] = 5;
    memcpy(stamp + 1, &time, sizeof time);
    record[0] = enter ? 12 : 13;
    record[1] = width;
    memcpy(record + 2, &region, sizeof region);
    return PFL_OTF2_OK;
}

#define pfl_otf2_enter(...) pfl_otf2_enter_or_leave(true, __VA_ARGS__)
#define pfl_otf2_leave(...) pfl_otf2_enter_or_leave(false, __VA_ARGS__)

#ifdef __cplusplus
}
#endif

#endif
