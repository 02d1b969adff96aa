# AREA/test_NAME.c or .py is the test test_AREA_NAME. Its other C files serve that area's tests.

pkg_check_modules(CMOCKA REQUIRED IMPORTED_TARGET cmocka)
find_program(LAMINA_PYTHON python3 HINTS /usr/bin REQUIRED DOC "A Python with pytest and NumPy")

file(GLOB support_sources CONFIGURE_DEPENDS support/*.c reference/*.c)
add_library(test_support STATIC ${support_sources})
target_include_directories(test_support PUBLIC .)
target_compile_definitions(test_support PUBLIC LAMINA_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
target_link_libraries(test_support PUBLIC lamina_core PkgConfig::CMOCKA)

set(environment
    LAMINA_BIN=${CMAKE_RUNTIME_OUTPUT_DIRECTORY}
    LAMINA_SANITIZED=$<$<BOOL:${LAMINA_SANITIZE}>:1>
    OMP_WAIT_POLICY=passive
    PYTHONDONTWRITEBYTECODE=1)

file(GLOB tests CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */test_*.c */test_*.py)
foreach(test IN LISTS tests)
    cmake_path(GET test PARENT_PATH area)
    string(REGEX REPLACE "^(.*)/test_(.*)\\.[a-z]+$" "test_\\1_\\2" name ${test})
    if(test MATCHES "\\.py$")
        add_test(NAME ${name} WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}
            COMMAND ${LAMINA_PYTHON} -m pytest -q -p no:cacheprovider ${test})
    else()
        if(NOT TARGET ${area}_helpers)
            file(GLOB area_sources CONFIGURE_DEPENDS ${area}/*.c)
            list(FILTER area_sources EXCLUDE REGEX "/test_[^/]*$")
            if(area_sources)
                add_library(${area}_helpers STATIC ${area_sources})
                target_link_libraries(${area}_helpers PUBLIC test_support)
            else()
                add_library(${area}_helpers ALIAS test_support)
            endif()
        endif()
        add_executable(${name} ${test})
        set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
        target_link_libraries(${name} PRIVATE ${area}_helpers)
        add_test(NAME ${name} COMMAND ${name})
    endif()
    string(REGEX MATCH "[a-z]+$" language ${test})
    set_tests_properties(${name} PROPERTIES LABELS "${area};${language}" ENVIRONMENT "${environment}")
    if(language STREQUAL c) # their kernels run briefly, so lavapipe's optimizer does not pay
        set_property(TEST ${name} APPEND PROPERTY ENVIRONMENT GALLIVM_PERF=nopt)
    endif()
endforeach()

# The longest start first, so that no core idles at the end.
set_tests_properties(test_som_fast_paths test_release_examples test_som_engines test_stages_stacks
    test_viewer_window PROPERTIES COST 100)
# CI has no time for these.
set_property(TEST test_som_fast_paths test_som_probes test_som_forward test_network_conv
    test_release_more_failures APPEND PROPERTY LABELS slow)

# The program in docs/api.md, as it stands there.
set(manual ${PROJECT_SOURCE_DIR}/docs/api.md)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${manual})
file(READ ${manual} example)
string(REGEX REPLACE "^[^`]*(`[^`]+`[^`]+)*```c\n([^`]*)```.*$" "\\2" example "${example}")
file(CONFIGURE OUTPUT api_example.c CONTENT "${example}" @ONLY)
add_executable(test_model_example ${CMAKE_CURRENT_BINARY_DIR}/api_example.c)
set_target_properties(test_model_example PROPERTIES
    RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(test_model_example PRIVATE lamina_core)
add_test(NAME test_model_example COMMAND test_model_example)
set_tests_properties(test_model_example PROPERTIES LABELS model ENVIRONMENT "${environment}"
    PASS_REGULAR_EXPRESSION "epoch 10 of 10.*units (0 and 9|9 and 0)\n$")

# A test's own schemas: AREA/NAME.layout.yaml is included as "AREA/NAME.layout.h".
file(GLOB schemas CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */*.layout.yaml)
foreach(schema IN LISTS schemas)
    cmake_path(REPLACE_EXTENSION schema LAST_ONLY h OUTPUT_VARIABLE header)
    layoutgen_generate(TARGET test_support SCHEMA ${CMAKE_CURRENT_SOURCE_DIR}/${schema}
        C ${PROJECT_BINARY_DIR}/generated/${header})
endforeach()

file(GLOB programs CONFIGURE_DEPENDS bench/bench_*.c)
if(LAMINA_FUZZ)
    file(GLOB fuzzers CONFIGURE_DEPENDS fuzz/fuzz_*.c)
endif()
foreach(source IN LISTS programs fuzzers)
    cmake_path(GET source STEM name)
    add_executable(${name} ${source})
    set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
    target_link_libraries(${name} PRIVATE test_support)
    if(source IN_LIST fuzzers)
        target_link_options(${name} PRIVATE -fsanitize=fuzzer)
        target_link_libraries(${name} PRIVATE layoutgen_import)
    endif()
endforeach()

if(TARGET lamina_viewer)
    add_executable(viewer_speed bench/viewer_speed.c)
    set_target_properties(viewer_speed PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
    target_link_libraries(viewer_speed PRIVATE lamina_viewer)
endif()

# The command, with a C library that fails on demand.
file(GLOB command_sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/runtime/cli/commands/*.c)
add_executable(lamina_faulty release/faulty/faults.c ${command_sources})
target_link_libraries(lamina_faulty PRIVATE lamina_console)
foreach(name malloc calloc realloc reallocarray aligned_alloc vasprintf
        fopen fsync rename mkdir)
    target_link_options(lamina_faulty PRIVATE LINKER:--wrap=${name})
endforeach()

# Prints what the parsers ask of a config, for its JSON Schema.
add_executable(lamina_questions config/asking/questions.c)
target_link_libraries(lamina_questions PRIVATE lamina_core)
foreach(name key_find key_require key_section key_bool key_text key_choice key_int key_number
        key_int_pair key_number_pair node_int node_number node_choice node_file node_key_at)
    target_link_options(lamina_questions PRIVATE LINKER:--wrap=lam_${name})
endforeach()

add_executable(promised_program release/promised/program.c)
target_link_libraries(promised_program PRIVATE lamina_core)
add_executable(promised_layout_program release/promised/layout_program.c)
target_link_libraries(promised_layout_program PRIVATE layoutgen)
add_executable(promised_0_2_program release/promised/release-0.2/program.c)
target_link_libraries(promised_0_2_program PRIVATE lamina_core)
add_executable(promised_0_2_layout_program release/promised/release-0.2/layout_program.c)
target_link_libraries(promised_0_2_layout_program PRIVATE layoutgen)
