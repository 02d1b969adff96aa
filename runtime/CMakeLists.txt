find_path(VULKAN_INCLUDE_DIR vulkan/vulkan.h HINTS ENV VULKAN_SDK PATH_SUFFIXES include REQUIRED)
find_package(OpenMP REQUIRED COMPONENTS C)
find_package(Threads REQUIRED)
find_library(UNISTRING_LIBRARY unistring REQUIRED)
pkg_check_modules(LIBRARIES REQUIRED IMPORTED_TARGET
    jansson zlib minizip libdeflate libpng libjpeg pangocairo)
include(${PROJECT_SOURCE_DIR}/layoutgen/cmake/Shaderc.cmake)

set(shaders ${PROJECT_SOURCE_DIR}/shaders)
set(generated ${PROJECT_BINARY_DIR}/generated)

function(embed_files table folder endings)
    string(REPLACE "," ";" patterns ${endings})
    list(TRANSFORM patterns PREPEND ${folder}/*.)
    file(GLOB_RECURSE files CONFIGURE_DEPENDS ${patterns})
    add_custom_command(OUTPUT ${generated}/${table}.c
        COMMAND ${CMAKE_COMMAND} -DFOLDER=${folder} -DENDINGS=${endings} -DTABLE=${table}
            -DOUTPUT=${generated}/${table}.c -P ${PROJECT_SOURCE_DIR}/cmake/EmbedFiles.cmake
        DEPENDS ${files} ${PROJECT_SOURCE_DIR}/cmake/EmbedFiles.cmake)
endfunction()
embed_files(lam_embedded_files ${shaders} comp,glsl,yaml)
embed_files(lam_page_files ${CMAKE_CURRENT_SOURCE_DIR} html,css,js)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
list(FILTER sources EXCLUDE REGEX "/runtime/cli/")
add_library(lamina_core STATIC ${sources}
    ${generated}/lam_embedded_files.c ${generated}/lam_page_files.c)
target_include_directories(lamina_core PUBLIC . include ${generated})
target_compile_definitions(lamina_core PUBLIC _GNU_SOURCE LAMINA_VERSION="${PROJECT_VERSION}")
target_link_libraries(lamina_core
    PUBLIC layoutgen layoutgen_support PkgConfig::LIBRARIES OpenMP::OpenMP_C Threads::Threads m
        ${UNISTRING_LIBRARY}
    PRIVATE ${CMAKE_DL_LIBS} shaderc_static)
target_include_directories(lamina_core SYSTEM PRIVATE ${VULKAN_INCLUDE_DIR})
if(LAMINA_BUNDLED)
    include(${PROJECT_SOURCE_DIR}/cmake/wheel/Bundled.cmake)
endif()

# Cached SPIR-V is keyed by the compiler that made it.
string(MD5 compiler "${SHADERC_PROVEN} ${SHADERC_shaderc_combined_VERSION} ${SHADERC_glslang_VERSION}")
set_source_files_properties(gpu/compiler.c PROPERTIES
    COMPILE_DEFINITIONS LAMINA_SHADER_COMPILER="${compiler}")

# C includes the structs of shaders/som/layout.yaml as "shaders/som/layout.h".
file(GLOB_RECURSE schemas CONFIGURE_DEPENDS RELATIVE ${shaders} ${shaders}/*.yaml)
foreach(schema IN LISTS schemas)
    cmake_path(REPLACE_EXTENSION schema h OUTPUT_VARIABLE header)
    layoutgen_generate(TARGET lamina_core SCHEMA ${shaders}/${schema}
        C ${generated}/shaders/${header})
endforeach()

if(LAMINA_SANITIZE)
    target_sources(lamina_core INTERFACE ${PROJECT_SOURCE_DIR}/cmake/driver_leaks.c)
endif()

if(LAMINA_MPI)
    find_package(MPI REQUIRED COMPONENTS C)
    target_compile_definitions(lamina_core PRIVATE LAMINA_MPI)
    target_link_libraries(lamina_core PRIVATE MPI::MPI_C)
endif()

# Flags and printing, which lamina-view shares.
file(GLOB console_sources CONFIGURE_DEPENDS cli/*.c)
add_library(lamina_console STATIC ${console_sources})
target_link_libraries(lamina_console PUBLIC lamina_core)

file(GLOB command_sources CONFIGURE_DEPENDS cli/commands/*.c)
add_executable(lamina_cli ${command_sources})
set_target_properties(lamina_cli PROPERTIES OUTPUT_NAME lamina)
target_link_libraries(lamina_cli PRIVATE lamina_console)
