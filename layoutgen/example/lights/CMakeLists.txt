# The Vulkan half of the example. webgpu.ts says how to run the other, from the same schema.
cmake_minimum_required(VERSION 3.21)
project(lights LANGUAGES C)

find_package(layoutgen REQUIRED)
find_package(Vulkan REQUIRED)
find_program(GLSLC glslc REQUIRED)

add_executable(vulkan vulkan.c compute.c shade.spv)
target_link_libraries(vulkan PRIVATE Vulkan::Vulkan)
layoutgen_generate(TARGET vulkan SCHEMA scene.yaml C scene.h GLSL scene.glsl)
add_custom_command(OUTPUT shade.spv
    COMMAND ${GLSLC} -I . ${PROJECT_SOURCE_DIR}/shade.comp -o shade.spv
    DEPENDS shade.comp ${PROJECT_BINARY_DIR}/scene.glsl VERBATIM)
