#include "base/units.h"
#include "unit.h"

TEST(units_convert_within_their_kind)
{
    static const struct {
        const char *from, *to;
        double factor;
    } pairs[] = {
        {"s", "ms", 1000},
        {"µs", "ns/op", 1000},
        {"us/op", "ms/op", 1e-3},
        {"Seconds", "sec", 1},
        {"min", "s", 60},
        {"ms/iter", "us", 1000},
        {"ms/row", "us/row", 1000},
        {"KiB", "bytes", 1024},
        {"MB", "kB", 1000},
        {"GiB", "MiB", 1024},
        {"mb", "B/op", 1e6},
        {"ops/ms", "ops/s", 1000},
        {"Mops/s", "ops/sec", 1e6},
        {"GB/s", "MB/s", 1000},
        {"MB/s", "Mbps", 8},
        {"MBps", "Mb/s", 8},
        {"Gbit/s", "mbps", 1000},
        {"TFLOPS", "GFLOP/s", 1000},
        {"kIOPS", "IOPS", 1000},
        {"fps", "frames per second", 1},
        {"kHz", "1/s", 1000},
        {"widgets/min", "widgets/h", 60},
        {"points", "points", 1},
        {"", "", 1},
        {"ms", "MB", NAN},
        {"ops/s", "s/op", NAN},
        {"ms", "", NAN},
        {"ops", "", NAN},
        {"ns/row", "ns/op", NAN},
        {"rows/s", "MB/s", NAN},
        {"fps", "qps", NAN},
        {"points", "stars", NAN},
        {"m", "s", NAN},
    };
    for (size_t i = 0; i < COUNT_OF(pairs); i++) {
        double factor = pfl_unit_factor(pfl_cstr(pairs[i].from), pfl_cstr(pairs[i].to));
        if (isnan(pairs[i].factor) ? !isnan(factor) : !(fabs(factor / pairs[i].factor - 1) < 1e-12))
            fail_msg("%s to %s gave %g", pairs[i].from, pairs[i].to, factor);
    }
}

static void check_quantity(const char *metric, const char *unit, enum pfl_quantity expected)
{
    enum pfl_quantity found = pfl_quantity_of(pfl_cstr(metric), pfl_cstr(unit));
    if (found != expected)
        fail_msg("'%s' in '%s' gave %d", metric, unit, found);
}

static void check_each(const char *list, bool as_unit, enum pfl_quantity expected)
{
    while (*list) {
        char word[64];
        size_t size = strcspn(list, ",");
        snprintf(word, sizeof word, "%.*s", (int)size, list);
        check_quantity(as_unit ? "value" : word, as_unit ? word : "", expected);
        list += size + (list[size] == ',');
    }
}

TEST(a_quantity_is_known_by_its_unit_or_name)
{
    for (int as_unit = 0; as_unit < 2; as_unit++) {
        check_each("ops/sec,ops/ms,fps,qps,IOPS,GFLOPS,Mbps,throughput,MiB/s,items_per_second,it/s", as_unit, PFL_RATE);
        check_each("ms,ns/op,s/it,seconds,p99-ns/op,us per call", as_unit, PFL_TIME);
        check_each("B/op,MiB,bytes,peak-RSS-bytes", as_unit, PFL_MEMORY);
        check_each("cycles,allocs/op,instructions,errors/s,cache-misses", as_unit, PFL_OTHER_COST);
        check_each("score,threads,%,value,accuracy,x,instructions per cycle,bytes/cycle", as_unit,
                   PFL_UNKNOWN_QUANTITY);
    }
    check_each("read_iops,opsPerSec,tokens_s,MB_s,Requests/sec,memory_bandwidth", false, PFL_RATE);
    check_each("wallTime,time/ms,latency_p99,time_per_op,query_s,request_ms,Elapsed", false, PFL_TIME);
    check_each("peakRSS,max_rss,mem_mb,sizeKiB", false, PFL_MEMORY);
    check_each("timestamp,min,iterations,hit_rate,steps", false, PFL_UNKNOWN_QUANTITY);
    check_quantity("gc.alloc.rate", "MB/sec", PFL_UNKNOWN_QUANTITY);
    check_each("allocs/s,instructions_per_second,realtime_factor,free_memory,t/s", false, PFL_UNKNOWN_QUANTITY);
    check_quantity("throughput", "MB", PFL_RATE);
    check_quantity("speed", "ms", PFL_TIME);
    check_quantity("time", "ticks", PFL_TIME);
}

TEST(a_unit_after_a_number_is_a_whole_known_word)
{
    static const char *const pairs[][2] = {
        {" s", "s"},
        {"ms, and more", "ms"},
        {" ops/sec ±1%", "ops/sec"},
        {" rows per second.", "rows per second"},
        {" ms per", "ms"},
        {" MB in all", "MB"},
        {" sheep", ""},
        {"", ""},
        {" ", ""},
        {"\ns", ""},
        {" µs\n", "µs"},
    };
    for (size_t i = 0; i < COUNT_OF(pairs); i++)
        if (!pfl_str_is(pfl_unit_after_number(pfl_cstr(pairs[i][0])), pairs[i][1]))
            fail_msg("after '%s'", pairs[i][0]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(units_convert_within_their_kind),
                                       cmocka_unit_test(a_quantity_is_known_by_its_unit_or_name),
                                       cmocka_unit_test(a_unit_after_a_number_is_a_whole_known_word)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
