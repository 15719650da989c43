# docs/robustness.md says what these programs are for.
if(NOT PERFLOOM_TESTS AND NOT PERFLOOM_FUZZ)
    return()
endif()

add_library(fuzz_targets OBJECT harness.c parsers.c recordings.c symbols.c targets.c)
target_include_directories(fuzz_targets PUBLIC .. ../src)
target_link_libraries(fuzz_targets PUBLIC perfloom_static PkgConfig::LINKED)

add_executable(replay replay.c)
target_link_libraries(replay PRIVATE fuzz_targets)

# The allocator is called before a sanitizer is ready, and must not be rewritten into calls of itself.
set_source_files_properties(faults.c PROPERTIES COMPILE_OPTIONS "-fno-sanitize=all;-fno-builtin")
add_executable(perfloom-failing faults.c $<TARGET_OBJECTS:command_objects>)
target_include_directories(perfloom-failing PRIVATE .. ../src)
target_link_libraries(perfloom-failing PRIVATE perfloom_static)

if(PERFLOOM_FUZZ)
    target_compile_options(objects PRIVATE -fsanitize=fuzzer-no-link)
    add_executable(fuzzer fuzzer.c)
    target_link_libraries(fuzzer PRIVATE fuzz_targets)
    target_link_options(fuzzer PRIVATE -fsanitize=fuzzer)
endif()
