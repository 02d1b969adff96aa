# What the library needs more in a wheel that carries its own libraries and fonts.
pkg_check_modules(FONTCONFIG REQUIRED IMPORTED_TARGET fontconfig)
target_sources(lamina_core PRIVATE
    ${CMAKE_CURRENT_LIST_DIR}/fonts.c ${CMAKE_CURRENT_LIST_DIR}/old_glibc.c)
# GNU libiconv needs none of the conversion modules that a slim system may lack.
target_link_libraries(lamina_core PRIVATE PkgConfig::FONTCONFIG iconv)
target_compile_definitions(lamina_core PRIVATE LAMINA_BUNDLED)
target_compile_options(lamina_core PUBLIC -include ${CMAKE_CURRENT_LIST_DIR}/old_glibc.h)
