"""What the package uses of lamina.h, for ctypes."""

import ctypes as c
from pathlib import Path
from typing import Any

import numpy as np

NO_UNIT = 0xFFFFFFFF
WARNING = 1  # of lam_severity
MATCH = np.dtype([("unit", np.uint32), ("distance", np.float32)])
# By lam_status. The others are RuntimeError.
EXCEPTIONS = {1: ValueError, 2: ValueError, 3: MemoryError, 4: OSError, 6: FloatingPointError}

Hear = c.CFUNCTYPE(None, c.c_int, c.c_char_p, c.c_void_p)


class LaminaWarning(UserWarning):
    """Advice from the library, such as that the columns differ widely in scale."""


class Error(c.Structure):
    _fields_ = [("code", c.c_int), ("message", c.c_char * 4096)]


class Listener(c.Structure):
    _fields_ = [("hear", Hear), ("user", c.c_void_p)]


class Rows(c.Structure):
    _fields_ = [("values", c.c_void_p), ("count", c.c_uint64), ("features", c.c_uint32)]


class Options(c.Structure):
    _fields_ = [
        ("size", c.c_size_t),
        ("listener", Listener),
        ("device", c.c_char_p),
        ("memory_limit", c.c_uint64),
        ("profile", c.c_bool),
        ("rows", c.POINTER(Rows)),
        ("from_", c.c_char_p),
        ("folder", c.c_char_p),
        ("resume", c.c_bool),
        ("force", c.c_bool),
        ("group", c.c_void_p),
        ("feature_names", c.POINTER(c.c_char_p)),
    ]


class Progress(c.Structure):
    _fields_ = [
        ("done", c.c_uint64),
        ("total", c.c_uint64),
        ("unit", c.c_char_p),
        ("seconds", c.c_double),
        ("finished", c.c_bool),
        ("metric", c.c_char_p),
        ("value", c.c_double),
    ]


class Tensor(c.Structure):
    _fields_ = [
        ("type", c.c_char_p),
        ("rank", c.c_uint32),
        ("shape", c.POINTER(c.c_uint64)),
        ("count", c.c_uint64),
        ("values", c.c_void_p),
    ]


def _load() -> c.CDLL:
    path = Path(__file__).with_name("liblamina.so")
    try:
        loaded = c.CDLL(str(path))
    except OSError as problem:
        raise ImportError(
            f"{problem}; install Lamina with `pip install ./runtime/python`"
        ) from None
    address, text, error = c.c_void_p, c.c_char_p, c.POINTER(Error)
    slot, options, rows = c.POINTER(address), c.POINTER(Options), c.POINTER(Rows)
    tensor_slot = c.POINTER(c.POINTER(Tensor))
    signatures: dict[str, tuple[Any, ...]] = {  # the result, then the arguments
        "lam_version": (text,),
        "lam_free": (None, address),
        "lam_config_parse": (c.c_bool, text, slot, error),
        "lam_config_set": (c.c_bool, address, text, error),
        "lam_config_destroy": (None, slot),
        "lam_model_create": (c.c_bool, address, options, slot, error),
        "lam_model_open": (c.c_bool, text, options, slot, error),
        "lam_model_save": (c.c_bool, address, text, error),
        "lam_model_destroy": (None, slot),
        "lam_model_progress": (c.POINTER(Progress), address),
        "lam_model_step": (c.c_bool, address, error),
        "lam_model_match": (c.c_bool, address, rows, address, error),
        "lam_model_distances": (c.c_bool, address, rows, tensor_slot, error),
        "lam_model_metrics": (address, address, error),
        "lam_model_history": (address, address, error),
        "lam_model_config": (address, address, error),
        "lam_model_describe": (address, address, error),
        "lam_model_read": (c.c_bool, address, text, tensor_slot, error),
        "lam_model_plot": (c.c_bool, address, text, error),
        "lam_tensor_destroy": (None, tensor_slot),
    }
    for name, (result, *arguments) in signatures.items():
        function = getattr(loaded, name)
        function.restype, function.argtypes = result, arguments
    return loaded


library = _load()


def call(function: Any, *arguments: Any) -> Any:
    """Calls a function whose last argument is a lam_error, and raises that. Releases the GIL."""
    error = Error()
    result = function(*arguments, error)
    if not result:
        # Parameters reach the library as overrides of a config, which a caller need not know.
        message = error.message.decode(errors="replace").removeprefix("override: ")
        raise EXCEPTIONS.get(error.code, RuntimeError)(message.removeprefix("error: "))
    return result
