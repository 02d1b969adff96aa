# cmake -DFOLDER=dir -DENDINGS=a,b -DTABLE=name -DOUTPUT=file.c -P EmbedFiles.cmake
# Writes the files under FOLDER that have those endings into a table of lam_embedded_file.

string(REPLACE "," ";" patterns ${ENDINGS})
list(TRANSFORM patterns PREPEND ${FOLDER}/*.)
file(GLOB_RECURSE paths RELATIVE ${FOLDER} ${patterns})
set(arrays "")
set(entries "")
foreach(path IN LISTS paths)
    string(MAKE_C_IDENTIFIER ${path} name)
    file(READ ${FOLDER}/${path} hex HEX)
    string(REGEX REPLACE "(..)" "0x\\1," bytes "${hex}")
    string(APPEND arrays "static const unsigned char ${name}[] = {${bytes}0};\n")
    string(APPEND entries "    {\"${path}\", (const char *)${name}},\n")
endforeach()
file(WRITE ${OUTPUT} "#include \"gpu/embedded.h\"\n\n${arrays}\n"
    "const lam_embedded_file ${TABLE}[] = {\n${entries}    {0},\n};\n")
