// Reads a table through the Arrow C stream, and prints the five functions with the highest self cost.
//
//     build/example_scan perf.data
#include <inttypes.h>
#include <stdio.h>

#include <perfloom/perfloom.h>

static int fail(const pfl_error *error)
{
    fprintf(stderr, "%s\n", pfl_error_message(error));
    if (pfl_error_hint(error))
        fprintf(stderr, "hint: %s\n", pfl_error_hint(error));
    return 1;
}

static void print_rows(const struct ArrowArray *batch)
{
    // A string column has a validity bitmap, offsets and bytes; an int64 column, a bitmap and values.
    const int32_t *offsets = batch->children[0]->buffers[1];
    const char *names = batch->children[0]->buffers[2];
    const int64_t *self = batch->children[1]->buffers[1];
    for (int64_t row = 0; row < batch->length; row++)
        printf("%15" PRId64 "  %.*s\n", self[row], offsets[row + 1] - offsets[row], names + offsets[row]);
}

int main(int argc, char **argv)
{
    const char *const columns[] = {"name", "self", NULL};
    struct pfl_scan_options options = {.size = sizeof options, .columns = columns, .limited = true, .limit = 5};
    struct ArrowArrayStream stream;
    pfl_trace *trace = NULL;
    pfl_error *error = pfl_open((const char *const *)argv + 1, NULL, &trace);
    if (!error)
        error = pfl_scan(trace, "profile", &options, &stream);
    pfl_close(trace); // The stream keeps what it needs.
    if (error) {
        fail(error);
        pfl_error_free(error);
        return 1;
    }

    struct ArrowArray batch;
    while (stream.get_next(&stream, &batch) == 0 && batch.release) {
        print_rows(&batch);
        batch.release(&batch);
    }
    int status = pfl_stream_error(&stream) ? fail(pfl_stream_error(&stream)) : 0;
    stream.release(&stream);
    return status;
}
