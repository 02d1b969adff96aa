pkg_check_modules(WINDOWING REQUIRED IMPORTED_TARGET sdl2>=2.0.18 x11)

# All but main(), so that the benchmark can run the same window.
file(GLOB sources CONFIGURE_DEPENDS *.c)
list(FILTER sources EXCLUDE REGEX "/main\\.c$")
add_library(lamina_viewer STATIC ${sources})
target_include_directories(lamina_viewer PUBLIC .)
target_link_libraries(lamina_viewer PUBLIC lamina_console PkgConfig::WINDOWING)

add_executable(lamina_view main.c)
set_target_properties(lamina_view PROPERTIES OUTPUT_NAME lamina-view)
target_link_libraries(lamina_view PRIVATE lamina_viewer)
