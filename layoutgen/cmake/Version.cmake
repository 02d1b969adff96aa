# Sets release_version from layoutgen.h, the one place that states it.
set(version_header ${CMAKE_CURRENT_LIST_DIR}/../include/layoutgen.h)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${version_header})
file(STRINGS ${version_header} release_version REGEX "^#define LG_VERSION ")
string(REGEX MATCH "[0-9]+\\.[0-9]+\\.[0-9]+" release_version "${release_version}")
