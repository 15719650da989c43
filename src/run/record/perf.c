// Records a command on this machine.
#include <inttypes.h>

#include "base/input.h"
#include "base/number.h"
#include "run/pending.h"
#include "run/record/naming.h"
#include "run/record/perf_setup.h"

enum { DATA_SIZE_OFFSET = 48 };

// perf exits as its command did, so only the file tells whether perf itself got to the end: it then fills in this size.
static bool is_finished(const char *path)
{
    SCOPED_INPUT(input);
    uint64_t size = 0;
    pfl_error *error = pfl_input_open(path, &input);
    pfl_error_free(error ? error : pfl_input_read(&input, DATA_SIZE_OFFSET, &size, sizeof size, "the header"));
    return size != 0;
}

static pfl_error *perf_failed(int status, bool kept)
{
    SCOPED_BUFFER(ending);
    pfl_put_ending(&ending, status);
    return pfl_fail(PFL_PROGRAM_FAILED, NULL,
                    "check the free space and the limits of this job; `perf record` on its own says more",
                    "perf %s before it had finished the recording%s", pfl_buffer_cstr(&ending),
                    kept ? "; what it wrote was kept" : "");
}

// perf writes its own command line into the recording, so the temporary name is what carries the rank there.
static pfl_error *create_beside(const char *path, int64_t rank, struct pfl_pending *out)
{
    SCOPED_BUFFER(folder);
    SCOPED_BUFFER(suffix);
    int size = (int)(pfl_base_name(path) - path);
    pfl_buffer_set(&folder, "%.*s", MAX(size - 1, 1), size ? path : ".");
    if (rank >= 0)
        pfl_putf(&suffix, ".perfloom-rank=%" PRId64, rank);
    TRY(pfl_buffer_check(folder.failed ? &folder : &suffix));
    return pfl_pending_create(pfl_buffer_cstr(&folder), pfl_buffer_cstr(&suffix), out);
}

static pfl_error *run_perf(struct pfl_recording *recording, const char *path, int *status)
{
    SCOPED_WORDS(command);
    TRY(record_set_up_perf(recording, path, &command));
    pfl_words_add(&command, "-q", "--");
    pfl_words_extend(&command, recording->options.command);
    TRY(pfl_words_check(&command));
    return record_run(recording, command.list.at, true, status);
}

pfl_error *pfl_record_with_perf(struct pfl_recording *recording)
{
    int64_t rank = record_find_rank();
    SCOPED_BUFFER(name);
    TRY(record_name_output(recording->options.output, rank, &name));
    const char *path = pfl_buffer_cstr(&name);
    TRY(record_check_replaceable(path));
    SCOPED_PENDING(file);
    TRY(create_beside(path, rank, &file));
    int status = 0;
    TRY(run_perf(recording, file.path.at, &status));

    int64_t size = pfl_pending_size(&file);
    if (size <= 0)
        return pfl_first_error(record_check(recording, PFL_FINISH), perf_failed(status, false));
    TRY(pfl_pending_keep(&file, path));
    if (status && !is_finished(path))
        return perf_failed(status, true);
    if (rank < 0)
        record_note(recording, "recorded %s (%s)", path, pfl_human_bytes(size).text);
    record_saved(recording, path, rank);
    TRY(record_check(recording, PFL_FINISH));
    return status ? record_command_failed(recording, status) : NULL;
}
