# What `cmake --install` gives. Nothing installed names the prefix, so the tree may be moved.
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

# Installs NAME's two libraries, as perfloom::ALIAS and perfloom::ALIAS_static, and its pkg-config file.
#
# The command and the tests use a static library's inner functions, whose names could clash with a user's own. The copy
# that is installed is therefore one object, in which all but the API is local. It takes in what it uses of ABSORBS.
# NEEDS are the other libraries of a static link. Requires.private could name them, but then even a link with the shared
# library would need all their development packages.
function(install_libraries name)
    cmake_parse_arguments(PARSE_ARGV 1 THE "" "ALIAS;DESCRIPTION" "ABSORBS;NEEDS")
    add_custom_command(OUTPUT ${name}.o DEPENDS ${name}_static VERBATIM
        COMMAND ${CMAKE_LINKER} -r -o ${name}.o --whole-archive $<TARGET_FILE:${name}_static> --no-whole-archive
                ${THE_ABSORBS}
        COMMAND ${CMAKE_OBJCOPY} --localize-hidden --wildcard --keep-global-symbol=pfl_* ${name}.o)
    add_library(${name}_sealed STATIC ${name}.o)
    target_link_libraries(${name}_sealed PRIVATE ${THE_NEEDS})
    set_target_properties(${name}_sealed PROPERTIES
        OUTPUT_NAME ${name} ARCHIVE_OUTPUT_DIRECTORY sealed LINKER_LANGUAGE C EXPORT_NAME ${THE_ALIAS}_static)
    set_target_properties(${name}_shared PROPERTIES EXPORT_NAME ${THE_ALIAS})
    install(TARGETS ${name}_shared ${name}_sealed EXPORT perfloom INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})

    file(RELATIVE_PATH prefix_from_pc ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_PREFIX})
    string(REGEX REPLACE "/$" "" prefix_from_pc ${prefix_from_pc})
    file(RELATIVE_PATH libdir ${CMAKE_INSTALL_PREFIX} ${CMAKE_INSTALL_FULL_LIBDIR})
    file(RELATIVE_PATH includedir ${CMAKE_INSTALL_PREFIX} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
    list(JOIN THE_NEEDS " -l" needs)
    configure_file(cmake/perfloom.pc.in ${name}.pc @ONLY)
    install(FILES ${PROJECT_BINARY_DIR}/${name}.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
endfunction()

install(TARGETS perfloom)
if(NOT Iconv_IS_BUILT_IN)
    set(iconv iconv)
endif()
install_libraries(perfloom ALIAS perfloom DESCRIPTION "${PROJECT_DESCRIPTION}"
                  ABSORBS ${IBERTY} NEEDS ${LINKED_LIBRARIES} bz2 ${iconv} m ${CMAKE_DL_LIBS} pthread)
install_libraries(perfloom_otf2 ALIAS otf2 DESCRIPTION "Writes OTF2 archives" NEEDS pthread)
install(DIRECTORY include/perfloom TYPE INCLUDE)

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/perfloom)
install(EXPORT perfloom NAMESPACE perfloom:: FILE perfloomConfig.cmake DESTINATION ${package_folder})
write_basic_package_version_file(perfloomConfigVersion.cmake COMPATIBILITY SameMajorVersion)
install(FILES ${PROJECT_BINARY_DIR}/perfloomConfigVersion.cmake DESTINATION ${package_folder})

install(FILES completions/perfloom.bash RENAME perfloom DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
install(FILES completions/_perfloom DESTINATION ${CMAKE_INSTALL_DATADIR}/zsh/site-functions)
install(FILES completions/perfloom.fish DESTINATION ${CMAKE_INSTALL_DATADIR}/fish/vendor_completions.d)
install(FILES README.md LICENSE TYPE DOC)
install(DIRECTORY docs TYPE DOC)

# The command writes its own manual page, so it has to run here.
if(CMAKE_CROSSCOMPILING AND NOT CMAKE_CROSSCOMPILING_EMULATOR)
    message(STATUS "No manual page without CMAKE_CROSSCOMPILING_EMULATOR; on the target, `perfloom --manual` prints it")
elseif(NOT PERFLOOM_SANITIZE)
    add_custom_command(OUTPUT perfloom.1 DEPENDS perfloom VERBATIM
        COMMAND perfloom --manual > perfloom.1.part
        COMMAND ${CMAKE_COMMAND} -E rename perfloom.1.part perfloom.1)
    add_custom_target(manual ALL DEPENDS perfloom.1)
    install(FILES ${PROJECT_BINARY_DIR}/perfloom.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
endif()
