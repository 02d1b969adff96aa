# The programs, a shared library that exports lamina.h alone, and the files that go with them.
# layoutgen has rules of its own.
include(CMakePackageConfigHelpers)
include(layoutgen/cmake/Manual.cmake)

set(packaging ${PROJECT_SOURCE_DIR}/runtime/packaging)
set(made ${PROJECT_BINARY_DIR}/packaging)
set(header ${PROJECT_SOURCE_DIR}/runtime/include/lamina.h)
set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME lamina)

# The library

set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${header})
file(STRINGS ${header} declarations REGEX "^[a-z][a-z0-9_]* [a-z_ ]*\\*?lam_[a-z0-9_]+\\(")
list(FILTER declarations EXCLUDE REGEX "^typedef")
string(REGEX MATCHALL "lam_[a-z0-9_]+\\(" functions "${declarations}")
string(REPLACE "(" "" functions "${functions}")
file(CONFIGURE OUTPUT ${made}/lamina.map @ONLY
    CONTENT "LAMINA_0 { global: @functions@; local: *; };\n")

add_library(lamina_shared SHARED $<TARGET_OBJECTS:lamina_core>)
set_target_properties(lamina_shared PROPERTIES
    OUTPUT_NAME lamina
    EXPORT_NAME lamina
    VERSION ${PROJECT_VERSION}
    SOVERSION 0 # whatever the version, as compiled programs keep working
    LINKER_LANGUAGE C
    LINK_DEPENDS ${made}/lamina.map)
target_include_directories(lamina_shared INTERFACE $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_link_libraries(lamina_shared PRIVATE lamina_core)
# OpenMP's threads outlive their work, so the library stays once it is loaded.
target_link_options(lamina_shared PRIVATE
    LINKER:--version-script=${made}/lamina.map LINKER:-z,defs LINKER:-z,nodelete)

set(package ${CMAKE_INSTALL_LIBDIR}/cmake/lamina)
write_basic_package_version_file(${made}/laminaConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
# Relative to the .pc file, so that the installed tree can move.
file(RELATIVE_PATH pkgconfig_to_headers
    ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(${packaging}/lamina.pc.in ${made}/lamina.pc @ONLY)

install(TARGETS lamina_shared EXPORT lamina)
install(EXPORT lamina NAMESPACE lamina:: FILE laminaConfig.cmake DESTINATION ${package})
install(FILES ${made}/laminaConfigVersion.cmake DESTINATION ${package})
install(FILES ${made}/lamina.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
install(FILES ${header} TYPE INCLUDE)

# The Python package carries its own copy, and a wheel cannot hold links.
install(FILES $<TARGET_FILE:lamina_shared> DESTINATION lamina RENAME liblamina.so
    COMPONENT python EXCLUDE_FROM_ALL)
install(PROGRAMS $<TARGET_FILE:lamina_cli> $<TARGET_FILE:layoutgen_cli> DESTINATION lamina_commands
    COMPONENT python EXCLUDE_FROM_ALL)

# The programs

function(install_program target)
    get_target_property(name ${target} OUTPUT_NAME)
    install(TARGETS ${target})
    install(FILES ${packaging}/lamina.bash RENAME ${name}
        DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
    install_manual(${target} ${packaging}/manual_end.roff)
endfunction()

install_program(lamina_cli)
if(LAMINA_VIEWER)
    install_program(lamina_view)
endif()

install(DIRECTORY configs DESTINATION ${CMAKE_INSTALL_DATADIR}/lamina)
install(DIRECTORY docs TYPE DOC)
install(FILES README.md TYPE DOC OPTIONAL)

file(READ LICENSE license)
configure_file(${packaging}/copyright.in ${made}/copyright @ONLY)
install(FILES ${made}/copyright TYPE DOC)
