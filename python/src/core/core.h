// perfloom._core: the C API for the package's Python. No callback of the library ever runs Python, so the GIL is
// released for whole calls, and no thread of the library waits for it.
#pragma once

#include <Python.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>

#include "base/buffer.h"
#include "perfloom/describe.h"

static inline void drop_reference(PyObject **object)
{
    Py_XDECREF(*object);
}

#define OWNED SCOPED(drop_reference) PyObject *

/** Raises the package's exception for an error, or the pending signal's if that cancelled. Frees it; gives NULL. */
PyObject *raise_error(pfl_error *error);

/* handle.c */

/** The `user` of every callback: a trace, if there is one yet, and what the library has told since it was last asked.
 */
struct handle {
    atomic_uint references;
    pfl_trace *_Atomic trace;
    pid_t process;
    atomic_uint interrupts; /**< During the call under way. */
    pthread_mutex_t lock;
    struct pfl_buffer news; /**< Items of NEWS_FIELDS strings, each ended by a NUL. The first is the item's kind. */
};

enum { NEWS_FIELDS = 5 };

void release_handle(struct handle *handle);
/** Converters for "O&". */
int to_handle(PyObject *capsule, struct handle **out);
int to_open_handle(PyObject *capsule, struct handle **out);
/** Fields that are NULL become empty. */
void add_news(struct handle *handle, const char *const fields[NEWS_FIELDS]);
void hear_warning(void *user, bool failed, const char *message, const char *hint);
/** Has the main thread tell the news soon. It needs no GIL. */
void tell_news_later(struct handle *handle);
bool fill_open_options(struct handle *handle, PyObject *given, struct pfl_open_options *out, PyObject *kept);

PyObject *core_handle(PyObject *module, PyObject *arguments);
PyObject *core_news(PyObject *module, PyObject *arguments);
PyObject *core_open(PyObject *module, PyObject *arguments);
PyObject *core_filter(PyObject *module, PyObject *arguments);

/* interrupts.c */

/** Python runs signal handlers on the main thread only. */
bool on_main_thread(void);
/** On the main thread, makes SIGINT cancel this thread's call, or only counts it in `counter` if that is not NULL. */
void begin_interruptible(struct handle *counter);
void end_interruptible(void);

/** Evaluates a call of the library with the GIL released. Its callbacks decide what Ctrl-C does. */
#define COUNTING_INTERRUPTS(counter, call)            \
    ({                                                \
        PyThreadState *thread_ = PyEval_SaveThread(); \
        begin_interruptible(counter);                 \
        pfl_error *outcome_ = (call);                 \
        end_interruptible();                          \
        PyEval_RestoreThread(thread_);                \
        outcome_;                                     \
    })

/** The same, but Ctrl-C cancels the call. */
#define INTERRUPTIBLE(call) COUNTING_INTERRUPTS(NULL, call)

/* options.c */

enum kind { TEXT, LIST, FLAG, NATURAL, INTEGER, WIDE, REAL, DURATION };

struct field {
    const char *name;
    enum kind kind;
    size_t offset;
};

#define FIELD(type, member, kind)                    \
    {                                                \
#member, kind, offsetof(struct type, member) \
    }

/** Sets the fields that a dictionary names; None leaves one as it is. What they point to is added to the list `kept`.
 */
bool fill_options(PyObject *given, const struct field *fields, void *out, PyObject *kept);
/** A NULL-terminated list from a string, a path, or any number of them. */
bool fill_list(PyObject *given, const char *name, const char *const **out, PyObject *kept);

/* stream.c */

/** Rows on their way out. They can be read once. */
struct stream {
    atomic_uint references;
    atomic_bool taken;
    struct handle *handle;
    struct ArrowArrayStream rows;
};

int to_unread_stream(PyObject *capsule, struct stream **out);
/** A copy of why the rows failed. */
FAILURE stream_failure(struct stream *stream);

PyObject *core_scan(PyObject *module, PyObject *arguments);
PyObject *core_stock(PyObject *module, PyObject *arguments);
PyObject *core_scan_stock(PyObject *module, PyObject *arguments);
PyObject *core_query(PyObject *module, PyObject *arguments);
PyObject *core_catalogue(PyObject *module, PyObject *arguments);
PyObject *core_fields(PyObject *module, PyObject *arguments);
PyObject *core_arrow(PyObject *module, PyObject *arguments);
PyObject *core_check(PyObject *module, PyObject *arguments);

/* block.c */

extern PyType_Spec block_spec;

/* gather.c */

PyObject *core_words(PyObject *module, PyObject *arguments);
PyObject *core_gather(PyObject *module, PyObject *arguments);

/* rows.c */

PyObject *core_rows(PyObject *module, PyObject *arguments);
PyObject *core_matrix(PyObject *module, PyObject *arguments);

/* documents.c */

PyObject *core_write(PyObject *module, PyObject *arguments);
PyObject *core_scans(PyObject *module, PyObject *arguments);
PyObject *core_report(PyObject *module, PyObject *arguments);
PyObject *core_scale(PyObject *module, PyObject *arguments);
PyObject *core_compare(PyObject *module, PyObject *arguments);
PyObject *core_export(PyObject *module, PyObject *arguments);
PyObject *core_check_output(PyObject *module, PyObject *arguments);
PyObject *core_mark_output(PyObject *module, PyObject *arguments);

/* programs.c */

bool fill_bench_options(struct handle *handle, PyObject *given, PyObject *given_open, PyObject *kept,
                        struct pfl_open_options *open, struct pfl_bench_options *options);
PyObject *core_bisect(PyObject *module, PyObject *arguments);
PyObject *core_bench(PyObject *module, PyObject *arguments);
PyObject *core_record(PyObject *module, PyObject *arguments);
