// usage: report RECORDING SYMFS. Prints the report, from C++.
#include <cstdio>

#include <perfloom/otf2_writer.h>
#include <perfloom/perfloom.h>

int main(int, char **argv)
{
    const char *inputs[] = {argv[1], nullptr};
    pfl_open_options options = {};
    options.size = sizeof options;
    options.symfs = argv[2];
    pfl_sink sink = {};
    sink.size = sizeof sink;
    sink.write = [](void *, const void *bytes, size_t count) {
        return +(std::fwrite(bytes, 1, count, stdout) != count);
    };

    pfl_trace *trace = nullptr;
    pfl_error *error = pfl_open(inputs, &options, &trace);
    if (!error)
        error = pfl_report(trace, nullptr, &sink);
    std::puts(error ? pfl_error_message(error) : pfl_otf2_status_text(PFL_OTF2_OK));
    pfl_close(trace);
    return error != nullptr;
}
