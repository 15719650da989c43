// The types that a chunk's metadata describes. Ids and the order of fields differ between writers, so the types and
// fields that we need are found by name: such a type has a *role*, and such a field a *slot*.
#pragma once

#include "base/map.h"
#include "base/vec.h"
#include "formats/jfr/values.h"

enum jfr_role {
    JFR_UNWANTED,
    // Values:
    JFR_THREAD,
    JFR_STACK,
    JFR_FRAME,
    JFR_METHOD,
    JFR_CLASS,
    // Events that describe the recording:
    JFR_RECORDING,
    JFR_SETTING,
    JFR_JVM,
    JFR_THREAD_START,
    JFR_LOST_SAMPLES,
    JFR_LOST_BYTES,
    // Events that are samples:
    JFR_EXECUTION,
    JFR_NATIVE,
    JFR_CPU_TIME,
    JFR_WALL,
    JFR_ALLOCATION,
    JFR_IN_NEW_TLAB,
    JFR_OUTSIDE_TLAB,
    JFR_MONITOR,
    JFR_PARK,
    JFR_ROLES
};

// The slots of each role.
enum { THREAD_OS_NAME, THREAD_OS_ID, THREAD_JAVA_NAME, THREAD_JAVA_ID, THREAD_VIRTUAL };
enum { STACK_TRUNCATED, STACK_FRAMES };
enum { FRAME_METHOD, FRAME_LINE };
enum { METHOD_CLASS, METHOD_NAME, METHOD_DESCRIPTOR };
enum { CLASS_NAME };
enum { SETTING_TIME, SETTING_TYPE, SETTING_NAME, SETTING_VALUE };
enum { JVM_NAME, JVM_VERSION, JVM_OPTIONS, JVM_COMMAND, JVM_PID };
enum { STARTED_THREAD };
enum { LOST_COUNT };
/** The detail is a thread's state or an object's class. */
enum { SAMPLE_TIME, SAMPLE_THREAD, SAMPLE_STACK, SAMPLE_DETAIL, SAMPLE_AMOUNT, SAMPLE_EXTRA, JFR_SLOTS };

enum jfr_form { JFR_STRUCT, JFR_INTEGER, JFR_BYTE, JFR_FLOAT, JFR_DOUBLE, JFR_STRING };

struct jfr_field {
    const struct jfr_type *type;
    uint64_t type_id;
    uint8_t slot; /**< JFR_SLOTS if it has none. */
    bool is_key;  /**< Of its type's pool. */
    bool is_array;
    bool is_integer; /**< It is written as one. */
};

struct jfr_type {
    uint32_t number;
    enum jfr_role role;
    enum jfr_form form;
    const struct jfr_field *fields, *of_slot[JFR_SLOTS];
    uint32_t first_field, field_count;
    bool only_integers;
};

/** A zeroed one is empty. */
struct jfr_types {
    VEC(struct jfr_type) list;
    VEC(struct jfr_field) fields;
    struct pfl_map numbers; /**< By id. */
    bool of_async_profiler;
    struct pfl_buffer bytes; /**< What they were read from. Most chunks repeat that of the one before. */
};

void jfr_types_free(struct jfr_types *types);

/** Reads the body of a metadata event, which starts at `offset` of the file. */
MUST_USE pfl_error *jfr_read_types(struct jfr_types *types, struct cursor in, const char *path, uint64_t offset);

/** NULL if there is none. */
static inline const struct jfr_type *jfr_type_of(const struct jfr_types *types, uint64_t id)
{
    uint32_t number = pfl_map_get(&types->numbers, 0, id);
    return number == PFL_NONE ? NULL : &types->list.at[number];
}

/** By slot: a number or a key; for any other field, how many bytes before the cursor's end it starts; 0 if absent. */
struct jfr_values {
    uint64_t of[JFR_SLOTS + 1];
};

/** Reads a value of any type. Values that are nested too deeply count as an overrun. */
struct jfr_values jfr_take_value(struct cursor *in, const struct jfr_type *type);
/** The same for a struct that has been read before. A last field that is an array is not walked again. */
struct jfr_values jfr_peek_value(struct cursor in, const struct jfr_type *type);
/** Reads one field, and gives what its slot would hold. */
uint64_t jfr_take_field(struct cursor *in, const struct jfr_field *field);
