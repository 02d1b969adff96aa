# layoutgen_generate(TARGET target SCHEMA file
#                    [LANGUAGE file]...
#                    [PREFIX text] [FIRST_BINDING number] [DEFINES NAME=VALUE...]
#                    [TYPES library...] [INCLUDE_DIRECTORIES folder...] [NAMED_PADDING])
#
# Generates the files before TARGET is built, and again when the schema or a file that it includes
# changes. A LANGUAGE is an output's flag of `layoutgen generate` in capitals, such as C or GLSL.
# Relative outputs, or SCHEMA's name with .h and .glsl if none is given, go into the current binary
# directory, and their folders join TARGET's include directories.

set(LAYOUTGEN_EXECUTABLE "" CACHE FILEPATH "A layoutgen that runs on this machine, for cross builds")

cmake_policy(PUSH)
cmake_policy(SET CMP0116 NEW) # CMake adapts the list of included files to the generator

function(layoutgen_generate)
    # Every keyword that this function does not know is a language, for layoutgen to judge.
    set(keywords TARGET SCHEMA PREFIX FIRST_BINDING)
    set(lists DEFINES TYPES INCLUDE_DIRECTORIES)
    set(languages "")
    set(is_value FALSE)
    foreach(word IN LISTS ARGV)
        if(is_value OR NOT word MATCHES "^[A-Z][A-Z0-9_]*$" OR word IN_LIST lists
                OR word STREQUAL "NAMED_PADDING")
            set(is_value FALSE)
        else()
            list(APPEND languages ${word})
            set(is_value TRUE)
        endif()
    endforeach()
    list(REMOVE_ITEM languages ${keywords})
    cmake_parse_arguments(PARSE_ARGV 0 arg NAMED_PADDING "${keywords};${languages}" "${lists}")
    if(NOT arg_TARGET OR NOT arg_SCHEMA OR DEFINED arg_UNPARSED_ARGUMENTS)
        message(FATAL_ERROR "layoutgen_generate takes TARGET and SCHEMA, then any of PREFIX, "
            "FIRST_BINDING, DEFINES, TYPES, INCLUDE_DIRECTORIES, NAMED_PADDING and outputs such as "
            "C and GLSL; it got: ${ARGV}")
    endif()
    if(LAYOUTGEN_EXECUTABLE)
        set(program "${LAYOUTGEN_EXECUTABLE}")
    elseif(CMAKE_CROSSCOMPILING AND NOT CMAKE_CROSSCOMPILING_EMULATOR)
        message(FATAL_ERROR "A cross build cannot run the layoutgen that it builds; set "
            "LAYOUTGEN_EXECUTABLE to one that runs on this machine")
    else()
        set(program layoutgen::cli)
    endif()

    get_filename_component(schema "${arg_SCHEMA}" ABSOLUTE)
    get_filename_component(stem "${schema}" NAME_WLE)
    if(NOT languages)
        set(languages C GLSL)
        set(arg_C "${arg_TARGET}_layouts/${stem}.h")
        set(arg_GLSL "${arg_TARGET}_layouts/${stem}.glsl")
    endif()
    get_target_property(type ${arg_TARGET} TYPE)
    set(scope PUBLIC)
    if(type STREQUAL "INTERFACE_LIBRARY")
        set(scope INTERFACE)
    endif()

    set(flags "")
    set(outputs "")
    foreach(language IN LISTS languages)
        if(NOT arg_${language})
            message(FATAL_ERROR "layoutgen_generate got no file after ${language}")
        endif()
        get_filename_component(output "${arg_${language}}" ABSOLUTE
            BASE_DIR "${CMAKE_CURRENT_BINARY_DIR}")
        get_filename_component(folder "${output}" DIRECTORY)
        if(NOT IS_ABSOLUTE "${arg_${language}}" AND NOT type STREQUAL "UTILITY")
            target_include_directories(${arg_TARGET} ${scope} "$<BUILD_INTERFACE:${folder}>")
        endif()
        string(TOLOWER "--${language}" flag)
        list(APPEND flags "${flag}" "${output}")
        list(APPEND outputs "${output}")
    endforeach()
    foreach(define IN LISTS arg_DEFINES)
        list(APPEND flags -D "${define}")
    endforeach()
    foreach(library IN LISTS arg_TYPES)
        list(APPEND flags --types "${library}")
    endforeach()
    foreach(folder IN LISTS arg_INCLUDE_DIRECTORIES)
        get_filename_component(folder "${folder}" ABSOLUTE)
        list(APPEND flags -I "${folder}")
    endforeach()
    if(arg_NAMED_PADDING)
        list(APPEND flags --named-padding)
    endif()
    if(DEFINED arg_PREFIX)
        list(APPEND flags --prefix "${arg_PREFIX}")
    endif()
    if(DEFINED arg_FIRST_BINDING)
        list(APPEND flags --first-binding "${arg_FIRST_BINDING}")
    endif()

    string(SHA1 hash "${outputs}")
    string(SUBSTRING "${hash}" 0 8 hash)
    string(MAKE_C_IDENTIFIER "layoutgen_${stem}_${hash}" step)
    set(depfile "${CMAKE_CURRENT_BINARY_DIR}/CMakeFiles/${step}.d")
    add_custom_command(OUTPUT ${outputs}
        COMMAND "${program}" generate "${schema}" ${flags} --depfile "${depfile}"
        DEPENDS "${schema}" "${program}"
        DEPFILE "${depfile}"
        COMMENT "Generating the layouts of ${stem}"
        VERBATIM)
    # A target of its own lets TARGET come from another directory, or have no sources.
    if(NOT TARGET ${step})
        add_custom_target(${step} DEPENDS ${outputs})
    endif()
    add_dependencies(${arg_TARGET} ${step})
endfunction()

cmake_policy(POP)
