"""The Slang compiler, which is a library in the package slangpy."""

import ctypes
import functools
import importlib.util
from pathlib import Path

PACKAGE = importlib.util.find_spec("slangpy")


@functools.cache
def open_session():
    library = ctypes.CDLL(str(next(Path(PACKAGE.origin).parent.glob("libslang-compiler.so*"))))
    for name in ("spCreateSession", "spCreateCompileRequest", "spGetEntryPointCode"):
        getattr(library, name).restype = ctypes.c_void_p
    library.spGetDiagnosticOutput.restype = ctypes.c_char_p
    return library, ctypes.c_void_p(library.spCreateSession(None))


def slangc(source, *flags):
    """The code of the compute shader `main`. The flags are those of the command slangc."""
    library, session = open_session()
    request = ctypes.c_void_p(library.spCreateCompileRequest(session))
    words = ["-lang", "slang", source, "-entry", "main", "-stage", "compute", "-O0", *flags]
    words += ["-o", "unwritten"]  # the library keeps the code in memory
    array = (ctypes.c_char_p * len(words))(*(str(word).encode() for word in words))
    try:
        failed = library.spProcessCommandLineArguments(request, array, len(words))
        failed = failed or library.spCompile(request)
        assert not failed, library.spGetDiagnosticOutput(request).decode()
        size = ctypes.c_size_t()
        code = library.spGetEntryPointCode(request, 0, ctypes.byref(size))
        return ctypes.string_at(code, size.value) if code else b""
    finally:
        library.spDestroyCompileRequest(request)
