// The callbacks of an Arrow C stream, over functions that fail with our errors.
#include <errno.h>

#include "base/c_locale.h"
#include "base/shortage.h"
#include "table/arrow.h"

struct shell {
    struct pfl_arrays arrays;
    pfl_error *error;
};

static int status_of(const pfl_error *error)
{
    if (!error)
        return 0;
    return error->code == PFL_NO_MEMORY ? ENOMEM : error->code == PFL_USAGE ? EINVAL : EIO;
}

static int get_schema(struct ArrowArrayStream *self, struct ArrowSchema *out)
{
    struct shell *shell = self->private_data;
    pfl_error *error = shell->arrays.schema(shell->arrays.context, out);
    int status = status_of(error);
    shell->error = pfl_first_error(shell->error, error);
    return status;
}

static int get_next(struct ArrowArrayStream *self, struct ArrowArray *out)
{
    IN_C_LOCALE;
    struct shell *shell = self->private_data;
    *out = (struct ArrowArray){0};
    if (!shell->error)
        shell->error = pfl_check_shortage(shell->arrays.next(shell->arrays.context, out));
    if (shell->error && out->release)
        out->release(out);
    return status_of(shell->error);
}

static const char *get_last_error(struct ArrowArrayStream *self)
{
    const struct shell *shell = self->private_data;
    return shell->error ? shell->error->message : NULL;
}

static void release(struct ArrowArrayStream *self)
{
    struct shell *shell = self->private_data;
    shell->arrays.close(shell->arrays.context);
    pfl_error_free(shell->error);
    free(shell);
    self->release = NULL;
}

const pfl_error *pfl_stream_error(const struct ArrowArrayStream *stream)
{
    return stream->release == release ? ((const struct shell *)stream->private_data)->error : NULL;
}

struct pfl_pool *pfl_stream_pool(const struct ArrowArrayStream *stream)
{
    return stream->release == release ? ((const struct shell *)stream->private_data)->arrays.pool : NULL;
}

pfl_error *pfl_arrow_stream_from(struct pfl_arrays arrays, struct ArrowArrayStream *out)
{
    struct shell *shell = pfl_short_of_memory ? NULL : malloc(sizeof *shell);
    if (!shell) {
        arrays.close(arrays.context);
        return pfl_no_memory();
    }
    *shell = (struct shell){arrays, NULL};
    *out = (struct ArrowArrayStream){get_schema, get_next, get_last_error, release, shell};
    return NULL;
}
