# Another project, which uses an installed perfloom.
cmake_minimum_required(VERSION 3.18)
project(programs LANGUAGES C CXX)
find_package(perfloom 0.1 REQUIRED)

foreach(kind "" _static)
    add_executable(scan${kind} scan.c)
    target_link_libraries(scan${kind} PRIVATE perfloom::perfloom${kind})
    add_executable(report${kind} report.cpp)
    target_link_libraries(report${kind} PRIVATE perfloom::perfloom${kind})
    add_executable(trace_self${kind} trace_self.c)
    target_link_libraries(trace_self${kind} PRIVATE perfloom::otf2${kind})
endforeach()
