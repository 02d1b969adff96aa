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
    _fields_ = [("values", c.POINTER(c.c_float)), ("count", c.c_uint64), ("features", c.c_uint32)]


class SparseRows(c.Structure):
    _fields_ = [
        ("starts", c.POINTER(c.c_uint64)),
        ("indices", c.POINTER(c.c_int32)),  # as SciPy has them; none is negative
        ("values", c.POINTER(c.c_float)),
        ("count", c.c_uint64),
        ("features", c.c_uint32),
    ]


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
        ("labels", c.POINTER(c.c_int32)),
        ("label_names", c.POINTER(c.c_char_p)),
        ("targets", c.POINTER(Rows)),
        ("height", c.c_uint32),
        ("width", c.c_uint32),
        ("frame", c.c_void_p),
        ("row_weights", c.POINTER(c.c_float)),
        ("debug", c.c_uint64),
        ("sparse_rows", c.POINTER(SparseRows)),
        ("row_names", c.POINTER(c.c_char_p)),
    ]


class Files(c.Structure):
    _fields_ = [
        ("size", c.c_size_t),
        ("paths", c.POINTER(c.c_char_p)),
        ("count", c.c_size_t),
        ("impute", c.c_bool),
        ("layer", c.c_char_p),
        ("labels", c.c_char_p),
        ("frame", c.c_void_p),
        ("rows", c.POINTER(Rows)),
        ("join", c.c_uint64),
        ("sparse_rows", c.POINTER(SparseRows)),
    ]


class ClusterOptions(c.Structure):
    _fields_ = [
        ("size", c.c_size_t),
        ("clusters", c.c_uint32),
        ("method", c.c_char_p),
        ("folder", c.c_char_p),
        ("force", c.c_bool),
        ("reread", c.c_bool),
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
        ("stage", c.c_uint32),
        ("stage_count", c.c_uint32),
    ]


class Tensor(c.Structure):
    _fields_ = [
        ("type", c.c_char_p),
        ("rank", c.c_uint32),
        ("shape", c.POINTER(c.c_uint64)),
        ("count", c.c_uint64),
        ("values", c.c_void_p),
    ]


class Answer(c.Structure):
    _fields_ = [
        ("name", c.c_char_p),
        ("numbers", c.POINTER(c.c_float)),
        ("codes", c.POINTER(c.c_int32)),
        ("texts", c.POINTER(c.c_char_p)),
        ("text_count", c.c_uint64),
    ]


class Answers(c.Structure):
    _fields_ = [
        ("rows", c.c_uint64),
        ("count", c.c_size_t),
        ("columns", c.POINTER(c.POINTER(Answer))),
    ]


class Drawing(c.Structure):
    _fields_ = [("bytes", c.c_void_p), ("size", c.c_size_t), ("page_count", c.c_uint32)]


def _load() -> c.CDLL:
    path = Path(__file__).with_name("liblamina.so")
    try:
        loaded = c.CDLL(str(path))
    except OSError as problem:
        raise ImportError(f"{problem}; install Lamina with pip") from None
    address, text, error = c.c_void_p, c.c_char_p, c.POINTER(Error)
    slot, options, rows = c.POINTER(address), c.POINTER(Options), c.POINTER(Rows)
    files = c.POINTER(Files)
    tensor_slot, answers_slot, drawing_slot = (
        c.POINTER(c.POINTER(kind)) for kind in (Tensor, Answers, Drawing)
    )
    signatures: dict[str, tuple[Any, ...]] = {  # the result, then the arguments
        "lam_version": (text,),
        "lam_free": (None, address),
        "lam_frame_create": (c.c_bool, address, slot, error),
        "lam_frame_destroy": (None, slot),
        "lam_config_load": (c.c_bool, text, slot, error),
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
        "lam_model_checkpoint": (c.c_bool, address, error),
        "lam_model_distances_of": (c.c_bool, address, files, tensor_slot, error),
        "lam_model_outputs_of": (c.c_bool, address, files, tensor_slot, error),
        "lam_model_answer": (c.c_bool, address, files, answers_slot, error),
        "lam_model_evaluate": (address, address, files, error),
        "lam_model_cluster": (c.c_bool, address, c.POINTER(ClusterOptions), error),
        "lam_model_clusters": (address, address, error),
        "lam_model_metrics": (address, address, error),
        "lam_model_history": (address, address, error),
        "lam_model_config": (address, address, error),
        "lam_model_describe": (address, address, error),
        "lam_model_read": (c.c_bool, address, text, tensor_slot, error),
        "lam_model_fields": (address, address, text, error),
        "lam_model_export": (c.c_bool, address, text, text, error),
        "lam_model_plot_as": (c.c_bool, address, text, text, error),
        "lam_model_views": (address, address, error),
        "lam_model_draw": (c.c_bool, address, text, c.c_uint32, text, drawing_slot, error),
        "lam_model_report": (address, address, error),
        "lam_answers_destroy": (None, answers_slot),
        "lam_drawing_destroy": (None, drawing_slot),
        "lam_tensor_destroy": (None, tensor_slot),
    }
    for name, (result, *arguments) in signatures.items():
        function = getattr(loaded, name)
        function.restype, function.argtypes = result, arguments
    return loaded


library = _load()


def as_argument(message: str) -> str:
    """The library's name for a frame gives way to the caller's."""
    return message.replace("<frame>: error:", "X:").replace("<frame>", "X")


def call(function: Any, *arguments: Any) -> Any:
    """Calls a function whose last argument is a lam_error, and raises that. Releases the GIL."""
    error = Error()
    result = function(*arguments, error)
    if not result:
        # Parameters reach the library as overrides of a config, which a caller need not know.
        message = error.message.decode(errors="replace").removeprefix("override: ")
        raise EXCEPTIONS.get(error.code, RuntimeError)(as_argument(message.removeprefix("error: ")))
    return result
