cmake_minimum_required(VERSION 3.18)
project(perfloom VERSION 0.1.0 LANGUAGES C
        DESCRIPTION "Says where the time went, whether it got slower, and why")

option(PERFLOOM_TESTS "Build the unit tests, which need cmocka" OFF)
option(PERFLOOM_FUZZ "Build the fuzzer, which needs Clang; scripts/fuzz sets it" OFF)
option(PERFLOOM_WERROR "Treat warnings as errors" OFF)
set(PERFLOOM_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined")

if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE RelWithDebInfo CACHE STRING "" FORCE)
endif()
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_EXTENSIONS ON)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

# -fwrapv: sums of damaged values may overflow. -fno-math-errno: llrint() becomes one instruction.
# -fno-tree-slp-vectorize: packing a struct's fields into vectors slows the decoders' inner loops.
add_compile_options(-Wall -Wextra -Wshadow -Wformat=2 -Wstrict-prototypes -Wmissing-prototypes -Wvla
                    -Wno-unused-parameter -Wno-missing-field-initializers -fwrapv -fno-math-errno
                    -fno-tree-slp-vectorize -ffile-prefix-map=${PROJECT_SOURCE_DIR}=.)
add_compile_definitions(_GNU_SOURCE _FILE_OFFSET_BITS=64)
if(PERFLOOM_WERROR)
    add_compile_options(-Werror)
endif()
if(PERFLOOM_SANITIZE)
    add_compile_options(-fsanitize=${PERFLOOM_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
    add_link_options(-fsanitize=${PERFLOOM_SANITIZE})
endif()

find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
# Each stands before those that it needs, as a static link wants them.
pkg_check_modules(LINKED REQUIRED IMPORTED_TARGET libdw libelf libmd libutf8proc yaml-0.1 libdeflate libisal libzstd liblzma zlib)
# Only the headers of these: xxHash is inlined, and the others are loaded on first use.
pkg_check_modules(INCLUDED REQUIRED libxxhash expat libarchive libcurl libdebuginfod)
find_library(IBERTY NAMES iberty_pic iberty PATHS ${CMAKE_C_IMPLICIT_LINK_DIRECTORIES} REQUIRED)
find_package(BZip2 REQUIRED)
# Part of glibc, but a conda environment puts the header of GNU libiconv first.
find_package(Iconv REQUIRED)
set(DEPENDENCIES PkgConfig::LINKED BZip2::BZip2 Iconv::Iconv ${IBERTY} Threads::Threads m ${CMAKE_DL_LIBS})

# Makes NAME_shared and NAME_static of one set of objects. The other arguments are what they link with.
function(add_libraries name objects)
    add_library(${name}_shared SHARED $<TARGET_OBJECTS:${objects}>)
    add_library(${name}_static STATIC $<TARGET_OBJECTS:${objects}>)
    foreach(library ${name}_shared ${name}_static)
        set_target_properties(${library} PROPERTIES OUTPUT_NAME ${name})
        target_include_directories(${library} INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
        target_link_libraries(${library} PRIVATE ${ARGN})
    endforeach()
    set(script ${PROJECT_SOURCE_DIR}/cmake/symbols.map)
    set_target_properties(${name}_shared PROPERTIES
        VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR} LINK_DEPENDS ${script})
    target_link_options(${name}_shared PRIVATE LINKER:--version-script=${script})
endfunction()

file(GLOB_RECURSE LIBRARY_SOURCES CONFIGURE_DEPENDS src/*.c)
add_library(objects OBJECT ${LIBRARY_SOURCES})
target_include_directories(objects PRIVATE include src)
target_include_directories(objects SYSTEM PRIVATE ${INCLUDED_INCLUDE_DIRS})
target_link_libraries(objects PRIVATE PkgConfig::LINKED)
set_source_files_properties(src/api/trace.c PROPERTIES COMPILE_DEFINITIONS PFL_VERSION="${PROJECT_VERSION}")
include(cmake/html.cmake)

add_libraries(perfloom objects ${DEPENDENCIES})

# The OTF2 writer alone, for linking into a measured program. It needs only libc.
file(GLOB WRITER_SOURCES CONFIGURE_DEPENDS src/otf2/writer/*.c)
add_library(otf2_objects OBJECT ${WRITER_SOURCES} src/otf2/catalogue.c src/base/memory.c)
target_include_directories(otf2_objects PRIVATE include src)
add_libraries(perfloom_otf2 otf2_objects Threads::Threads)

file(GLOB COMMAND_SOURCES CONFIGURE_DEPENDS cli/*.c)
add_library(command_objects OBJECT ${COMMAND_SOURCES})
target_include_directories(command_objects PRIVATE . include src)
add_executable(perfloom $<TARGET_OBJECTS:command_objects>)
target_link_libraries(perfloom PRIVATE perfloom_static)

# The command with a pool that measures the serial share, for benchmarks/scaling.py.
add_executable(perfloom-timed $<TARGET_OBJECTS:command_objects> benchmarks/critical_path.c)
target_include_directories(perfloom-timed PRIVATE src)
target_link_libraries(perfloom-timed PRIVATE perfloom_static)
target_link_options(perfloom-timed PRIVATE LINKER:--wrap=pfl_pool_run)

include(cmake/python.cmake)
if(NOT SKBUILD)
    include(cmake/install.cmake)
endif()

add_executable(example_scan examples/scan.c)
target_link_libraries(example_scan PRIVATE perfloom_shared)

add_executable(trace_self examples/trace_self.c)
target_link_libraries(trace_self PRIVATE perfloom_otf2_static Threads::Threads)

add_executable(perfloom-write benchmarks/perfloom-write.c)
target_link_libraries(perfloom-write PRIVATE perfloom_otf2_static)

# Not optimised, since only then does GCC give even a leaf function a frame pointer.
add_executable(orbits examples/orbits.c)
target_compile_options(orbits PRIVATE -O0 -fno-omit-frame-pointer)
target_link_libraries(orbits PRIVATE m)

add_subdirectory(fuzz)

if(PERFLOOM_TESTS)
    enable_testing()
    pkg_check_modules(CMOCKA REQUIRED IMPORTED_TARGET cmocka)
    file(GLOB UNIT_TESTS CONFIGURE_DEPENDS tests/unit/test_*.c)
    foreach(source ${UNIT_TESTS})
        get_filename_component(name ${source} NAME_WE)
        add_executable(${name} ${source})
        set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY unit)
        target_include_directories(${name} PRIVATE src)
        target_link_libraries(${name} PRIVATE perfloom_static PkgConfig::CMOCKA Threads::Threads m)
        add_test(NAME ${name} COMMAND ${name} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
    endforeach()
endif()
