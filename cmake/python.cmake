# The Python package. A wheel holds it and the command; any other build gets an importable copy in BUILD/python.
if(SKBUILD)
    find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
elseif(NOT PERFLOOM_SANITIZE AND NOT CMAKE_CROSSCOMPILING) # A sanitizer's runtime must be in the program from its start.
    find_package(Python 3.11 QUIET COMPONENTS Interpreter Development.Module)
endif()
if(NOT Python_FOUND)
    return()
endif()

set(PACKAGE_FOLDER ${PROJECT_BINARY_DIR}/python/perfloom)
add_custom_target(python)

# Builds perfloom._NAME from python/src/NAME, for the stable ABI.
function(add_extension name library)
    file(GLOB sources CONFIGURE_DEPENDS python/src/${name}/*.c)
    add_library(python_${name} MODULE ${sources})
    set_target_properties(python_${name} PROPERTIES
        OUTPUT_NAME _${name} PREFIX "" SUFFIX .abi3.so LIBRARY_OUTPUT_DIRECTORY ${PACKAGE_FOLDER})
    target_compile_definitions(python_${name} PRIVATE Py_LIMITED_API=0x030B0000 PY_SSIZE_T_CLEAN)
    target_include_directories(python_${name} PRIVATE src)
    target_link_libraries(python_${name} PRIVATE ${library} Python::Module m)
    target_link_options(python_${name} PRIVATE LINKER:--exclude-libs,ALL)
    add_dependencies(python python_${name})
    if(SKBUILD)
        install(TARGETS python_${name} DESTINATION perfloom)
    endif()
endfunction()

add_extension(core perfloom_static)
add_extension(otf2 perfloom_otf2_static)

# auditwheel would move the command and leave a launcher of its own, which fails after `pip install --user`.
option(PERFLOOM_LAUNCHER "Put the command inside the Python package, for a wheel that will carry its libraries" OFF)

if(SKBUILD AND PERFLOOM_LAUNCHER)
    install(TARGETS perfloom DESTINATION perfloom/bin)
    install(PROGRAMS python/launcher.py RENAME perfloom DESTINATION ${SKBUILD_SCRIPTS_DIR})
elseif(SKBUILD)
    install(TARGETS perfloom DESTINATION ${SKBUILD_SCRIPTS_DIR})
else()
    file(GLOB modules CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}/python/perfloom python/perfloom/*)
    list(REMOVE_ITEM modules __pycache__)
    file(MAKE_DIRECTORY ${PACKAGE_FOLDER})
    foreach(module ${modules})
        file(CREATE_LINK ${PROJECT_SOURCE_DIR}/python/perfloom/${module} ${PACKAGE_FOLDER}/${module} SYMBOLIC)
    endforeach()
endif()
