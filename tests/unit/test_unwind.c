// The quick ways of reading and following rules, against libdw and the careful step. The C library lends its rules.
#include <dlfcn.h>
#include <gnu/libc-version.h>

#include "symbols/rules.h"
#include "unit.h"

struct library {
    struct pfl_elf file;
    const struct pfl_machine *machine;
    struct pfl_unwind_index index;
    GElf_Shdr text;
};

static void close_library(struct library *library)
{
    pfl_elf_close(&library->file);
}

static void open_library(struct library *out)
{
    Dl_info found;
    assert_true(dladdr(gnu_get_libc_version(), &found));
    assert_ok(pfl_elf_open(found.dli_fname, &out->file));
    assert_non_null(pfl_elf_section(&out->file, ".text", &out->text));
    out->machine = out->file.header.e_machine == EM_AARCH64 ? &pfl_arm64 : &pfl_x86_64;
    out->index = pfl_unwind_index_of(&out->file);
}

static uint64_t random_address(const struct library *library, struct random *random)
{
    return library->text.sh_addr + random_below(random, (uint32_t)library->text.sh_size);
}

TEST(rules_are_those_of_libdw)
{
    enum { TRIES = 30000 };
    SCOPED(close_library) struct library library = {0};
    open_library(&library);
    Dwarf_CFI *cfi = dwarf_getcfi_elf(library.file.elf);
    struct random random = {1};
    size_t read = 0;
    for (size_t i = 0; i < TRIES; i++) {
        uint64_t address = random_address(&library, &random);
        SCOPED_FREE struct pfl_rule *ours = NULL;
        SCOPED_FREE struct pfl_rule *theirs = NULL;
        assert_ok(pfl_rule_from_eh_frame(&library.index, library.machine, address, &ours));
        if (!ours)
            continue;
        read++;
        assert_ok(pfl_rule_from_cfi(cfi, library.machine, address, &theirs));
        assert_non_null(theirs);
        assert_false(theirs->outermost || theirs->signal_frame);
        assert_int_equal(ours->return_register, theirs->return_register);
        assert_int_equal(ours->save_count, theirs->save_count);
        assert_memory_equal(&ours->cfa, &theirs->cfa, sizeof ours->cfa);
        assert_memory_equal(ours->saves, theirs->saves, ours->save_count * sizeof *ours->saves);
    }
    assert_true(read > TRIES / 4);
    dwarf_cfi_end(cfi);
}

TEST(damaged_entries_name_only_registers_that_exist)
{
    SCOPED(close_library) struct library library = {0};
    open_library(&library);
    size_t size = library.index.entries.size;
    SCOPED_FREE char *copy = malloc(size);
    assert_non_null(copy);
    library.index.entries.at = memcpy(copy, library.index.entries.at, size);
    struct random random = {2};
    for (size_t i = 0; i < 30000; i++) {
        copy[random_below(&random, (uint32_t)size)] = (char)random_bits(&random);
        struct pfl_plain_row row;
        if (!pfl_read_plain_row(&library.index, library.machine, random_address(&library, &random), &row))
            continue;
        assert_true(row.cfa_register < library.machine->registers);
        assert_int_equal(row.saved >> library.machine->registers, 0);
    }
}

TEST(a_quick_walk_ends_where_single_steps_do)
{
    enum { WORDS = 512, STACK = 0x10000, MOST_STEPS = 8 };
    SCOPED(close_library) struct library library = {0};
    open_library(&library);
    const struct pfl_machine *machine = library.machine;
    struct random random = {3};
    size_t steps = 0;
    for (size_t round = 0; round < 3000; round++) {
        uint64_t stack[WORDS];
        for (size_t i = 0; i < WORDS; i++)
            stack[i] = STACK + (i + random_below(&random, 32)) * sizeof *stack;
        struct pfl_unwinder careful = {.machine = machine,
                                       .known = random_bits(&random) >> (64 - machine->registers),
                                       .interrupted = true,
                                       .stack = (const uint8_t *)stack,
                                       .stack_address = STACK,
                                       .stack_size = random_below(&random, sizeof stack)};
        for (unsigned i = 0; i < machine->registers; i++)
            careful.registers[i] = stack[i];
        careful.known |= UINT64_C(1) << machine->sp | UINT64_C(1) << machine->pc;
        struct pfl_unwinder quick = careful;
        struct pfl_quick_frame frames[PFL_MOST_QUICK_STEPS];
        struct pfl_quick_walk walk = pfl_quick_walk_from(&quick, frames);
        SCOPED(pfl_rule_set_free) struct pfl_rule_set rules = {0};
        while (walk.count < MOST_STEPS) {
            struct pfl_rule *rule;
            size_t index;
            assert_ok(pfl_rule_from_eh_frame(&library.index, machine, random_address(&library, &random), &rule));
            assert_ok(pfl_rule_set_add(&rules, rule, &index));
            rule = rules.rules.at[index];
            if (!rule || !rule->is_quick || !pfl_quick_step(&walk, &quick, rule))
                break;
            assert_int_equal(pfl_unwind_by_rule(&careful, rule), PFL_STEPPED);
        }
        steps += walk.count;
        assert_int_equal(pfl_end_quick_walk(&quick, walk), PFL_STEPPED);
        assert_int_equal(quick.known, careful.known);
        assert_int_equal(quick.interrupted, careful.interrupted);
        assert_memory_equal(quick.registers, careful.registers, sizeof quick.registers);
    }
    assert_true(steps > 300);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(rules_are_those_of_libdw),
        cmocka_unit_test(damaged_entries_name_only_registers_that_exist),
        cmocka_unit_test(a_quick_walk_ends_where_single_steps_do),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
