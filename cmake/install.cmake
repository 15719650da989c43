# What `cmake --install` gives. Nothing installed names the prefix, so the tree may be moved.
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

set_target_properties(perfloom_shared PROPERTIES EXPORT_NAME perfloom)
set_target_properties(perfloom_otf2_shared PROPERTIES EXPORT_NAME otf2)
set_target_properties(perfloom_otf2_static PROPERTIES EXPORT_NAME otf2_static)
install(TARGETS perfloom)
install(TARGETS perfloom_shared perfloom_static perfloom_otf2_shared perfloom_otf2_static EXPORT perfloom
        INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY include/perfloom TYPE INCLUDE)

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/perfloom)
install(EXPORT perfloom NAMESPACE perfloom:: FILE perfloomConfig.cmake DESTINATION ${package_folder})
write_basic_package_version_file(perfloomConfigVersion.cmake COMPATIBILITY SameMajorVersion)
install(FILES ${PROJECT_BINARY_DIR}/perfloomConfigVersion.cmake DESTINATION ${package_folder})

# The other arguments are the libraries of a static link. Requires.private would name them too, but then even a link
# with the shared library would need all their development packages.
function(install_pkg_config name description)
    file(RELATIVE_PATH prefix_from_pc ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_PREFIX})
    string(REGEX REPLACE "/$" "" prefix_from_pc ${prefix_from_pc})
    file(RELATIVE_PATH libdir ${CMAKE_INSTALL_PREFIX} ${CMAKE_INSTALL_FULL_LIBDIR})
    file(RELATIVE_PATH includedir ${CMAKE_INSTALL_PREFIX} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
    list(TRANSFORM ARGN PREPEND -l OUTPUT_VARIABLE private)
    list(JOIN private " " private)
    configure_file(cmake/perfloom.pc.in ${name}.pc @ONLY)
    install(FILES ${PROJECT_BINARY_DIR}/${name}.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
endfunction()
install_pkg_config(perfloom "${PROJECT_DESCRIPTION}" ${DEPENDENCY_NAMES})
install_pkg_config(perfloom_otf2 "Writes OTF2 archives" pthread)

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
