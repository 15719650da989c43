#pragma once

struct bench_arguments {
    const char *suite;
};
