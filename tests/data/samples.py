"""Writes small files of every format from their specifications.

As a program, it seeds the fuzzers: samples.py FOLDER fills FOLDER/TARGET for each target.
"""

import gzip
import io
import struct
import subprocess
import sys
import zlib
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image
from scipy import sparse

IDX_CODES = {"u1": 0x08, "i1": 0x09, "i2": 0x0B, "i4": 0x0C, "f4": 0x0D, "f8": 0x0E}


def npz(rows, kind):
    stream = io.BytesIO()
    sparse.save_npz(stream, sparse.csr_matrix(rows).asformat(kind), compressed=kind == "csc")
    return stream.getvalue()


def npy(array: Any) -> bytes:
    stream = io.BytesIO()
    np.save(stream, array)
    return stream.getvalue()


def idx(array: Any) -> bytes:
    kind = array.dtype.str[1:]
    header = struct.pack(f">xxBB{array.ndim}I", IDX_CODES[kind], array.ndim, *array.shape)
    return header + bytes(array.astype(">" + kind).tobytes())


def fcs(
    events: Any,
    names: list[str],
    keywords: dict[str, object] | None = None,
    version: str = "3.1",
    offsets_in_header: bool = True,
) -> bytes:
    """The type and byte order are those of `events`. A keyword set to None is left out."""
    size = events.dtype.itemsize
    words: dict[str, object] = {
        "$BYTEORD": "4,3,2,1" if events.dtype.byteorder == ">" else "1,2,3,4",
        "$DATATYPE": "I" if events.dtype.kind == "u" else "F" if size == 4 else "D",
        "$MODE": "L",
        "$NEXTDATA": 0,
        "$PAR": len(names),
        "$TOT": len(events),
    }
    for number, name in enumerate(names, 1):
        values = {"N": name, "B": size * 8, "R": 1024, "E": "0,0"}
        words |= {f"$P{number}{letter}": value for letter, value in values.items()}
    words |= keywords or {}
    pairs = [
        (key, str(value).replace("/", "//")) for key, value in words.items() if value is not None
    ]
    text = "/".join(["", *(f"{key}/{value}" for key, value in pairs), ""]).encode()
    places = "$BEGINDATA/{:010}/$ENDDATA/{:010}/"
    first = 58 + len(text) + len(places.format(0, 0))
    last = first + events.nbytes - 1
    offsets = [58, first - 1, *((first, last) if offsets_in_header else (0, 0)), 0, 0]
    header = f"FCS{version}    " + "".join(f"{offset:8}" for offset in offsets)
    return header.encode() + text + places.format(first, last).encode() + bytes(events.tobytes())


def picture(pixels: Any, form: str, mode: str | None = None, **options: Any) -> bytes:
    image = Image.fromarray(pixels)
    stream = io.BytesIO()
    (image.convert(mode) if mode else image).save(stream, form, **options)
    return stream.getvalue()


def chunk(kind, body):
    return struct.pack(">I", len(body)) + kind + body + struct.pack(">I", zlib.crc32(kind + body))


def png(width, height, depth, interlace, data, more=b""):
    header = struct.pack(">IIBBBBB", width, height, depth, 2, 0, 0, interlace)
    chunks = (
        chunk(b"IHDR", header) + more + chunk(b"IDAT", zlib.compress(data)) + chunk(b"IEND", b"")
    )
    return b"\x89PNG\r\n\x1a\n" + chunks


def scanlines(pixels):
    return b"".join(b"\0" + row.tobytes() for row in pixels if row.size)


def orientation(value: int) -> bytes:
    exif = Image.Exif()
    exif[0x112] = value
    return bytes(exif.tobytes())


def spirv(source, language):
    command = ["glslc", "-x", language, "-fshader-stage=comp", "-o", "-", "-"]
    return subprocess.check_output(command, input=source.encode())


SHADERS = [
    (
        "glsl",
        """#version 450
        layout(constant_id = 0) const int N = 2;
        struct Light { vec3 at; mat2x3 turn; bool on[2]; };
        layout(binding = 0) uniform A { Light lights[N][2]; layout(offset = 512) dvec2 d; } a[2];
        layout(binding = 1, row_major) coherent buffer B { Light first; readonly float rest[]; };
        void main() {}""",
    ),
    (
        "glsl",
        """#version 450
        #extension GL_EXT_buffer_reference2 : require
        #extension GL_EXT_scalar_block_layout : require
        layout(buffer_reference) buffer Node;
        layout(buffer_reference, scalar) buffer Node { vec3 at; Node next[2]; };
        layout(push_constant) uniform Push { Node root; };
        void main() { root.next[0].at.x = 1; }""",
    ),
    (
        "hlsl",
        """struct Item { float3 at; row_major float2x3 a; float3x2 b; half c[3]; };
        cbuffer Frame { float x; float3 y; Item item; };
        RWStructuredBuffer<Item> items;
        RWByteAddressBuffer bytes;
        [numthreads(1, 1, 1)] void main() { items[bytes.Load(0)].at = y + item.at; }""",
    ),
]


def seeds() -> dict[str, list[bytes]]:
    numbers: Any = np.arange(24).reshape(4, 3, 2)
    events = numbers.reshape(8, 3)
    pixels = np.random.default_rng(1).integers(0, 256, (9, 12, 4), np.uint8)
    deep = (pixels[..., :3] * 251.0).astype(">u2")
    channels = ["A", "B", "Time"]
    spill = {"$SPILLOVER": "2,A,B,1,0.1,0.2,1", "$P2E": "4,0", "$P1G": 2, "$P1S": "CD/4"}
    texts = {
        "csv": [
            'x,y,kind\n1.5,NA,"a, ""b"""\n2e3,-4,c\n,,\n5,6,c\n',
            "sep=;\r\nTitle;;\r\n\r\nname;x;y\r\n;(cm);(g)\r\na;1.234,5;2\r\nb;0,5;?\r\nTotal;1;2\r\n",
            '# x y\n"a" "b"\n"1" 1  2\n"2" 3\t4 \n',
            ",0,1,2\n0,1.5,2,\n1,3,4,\n",
            "1\t\t2\n3\t4\n5\t6\n",
            '!Series_title\t"a"\n"ID_REF"\t"GSM1"\n7\t1.5\n9\tnull\n!table_end\n\x1a',
            "ncols 2\nnrows 2\nxllcorner 0\nyllcorner 0\ncellsize 1\nNODATA_value -9\n-9 1\n2 3\n",
            "t,n,k,id,x\n13/1/24,1,a,1,<2\n2024-02-01T10:00Z,0,True,2,<2\n,2,a,3,5\n",
            "# land 1990 1991\nland,1990,1991\na,1,2\nb,4,3\nc,5,6\n",
        ],
        "arff": [
            "% a\n@relation r\n@attribute 'x y' real\n@attribute class {a, 'b\\'c'}\n@data\n"
            '1.5, a % note\n?,"b",{2}\n{0 3, 1 a}\n',
        ],
        "spillover": ["A,B\n1,0.25\n0.1,1\n", ";B :: x;A\nA;2,5;100\nB :: x;100;1\n"],
        "date": [
            "2024-01-31T10:20:30.5+02:00",
            "Mon, 1st Jan 2024 3:05 PM",
            "31.12.24",
            "2024-W05-3",
            "45292.5\nexcel",
            "1/2/2024 01:00:00.75 +0100\n%d/%m/%Y %T.%f %z",
        ],
        "esom": [
            "# note\n% 2\n% 3\n% 9\t1\t3\n% Key\ta b\tc\n1\t0.5\t1\n2\tNaN\t2\n",
            "%2\n%2\n1 2\n3 4\n",
            "% 2\n% 1 one thing 255 0 0\n1\t1\n2\t2\n",
        ],
        "sompak": ["2\n#n a b\n#l kind\n1 x\n3 4 good weight=2\n", "2 hexa 1 2 bubble\n1 2\n3 4\n"],
        "libsvm": ["+1 1:0.5 3:2 # note\n-1 qid:3 2:1\n", "0:1 2:3\n1:1e3\n"],
        "mtx": [
            "%%MatrixMarket matrix coordinate real general\n% a\n3 4 3\n3 1 2\n1 4 -1\n3 1 .5\n",
            "%%MatrixMarket matrix coordinate pattern symmetric\n5 5 2\n2 1\n3 3\n",
            "%%MatrixMarket matrix array integer skew-symmetric\n3 3\n1\n0\n2\n",
        ],
    }
    return {
        **{target: [text.encode() for text in examples] for target, examples in texts.items()},
        "npy": [
            npy(numbers.astype(kind, order)) for kind in ("<f4", ">i2", "f2", "?") for order in "CF"
        ],
        "npz": [npz(np.eye(4, 5), kind) for kind in ("csr", "csc", "coo")],
        "idx": [idx(numbers.astype(kind)) for kind in IDX_CODES],
        "fcs": [
            *(fcs(events.astype(kind), channels, spill) for kind in ("<f4", ">u2", ">f8")),
            fcs(events.astype("<f4"), channels, spill | {"$P1DATATYPE": "I"}, "3.2", False),
        ],
        "picture": [
            *(
                picture(pixels, "PNG", mode, exif=orientation(7))
                for mode in ("RGBA", "P", "LA", "1")
            ),
            *(picture(pixels, "JPEG", mode, exif=orientation(6)) for mode in ("RGB", "L", "CMYK")),
            picture(pixels, "JPEG", "RGB", progressive=True),
            png(12, 9, 16, 0, scanlines(deep), chunk(b"tRNS", bytes(6))),
            png(1, 1, 16, 1, scanlines(deep[:1, :1])),
            picture(deep[..., 0].astype("u2"), "PNG", exif=orientation(5)),
        ],
        "spirv": [spirv(source, language) for language, source in SHADERS],
    }


def main(folder: Path) -> None:
    for target, examples in seeds().items():
        (folder / target).mkdir(parents=True, exist_ok=True)
        for number, content in enumerate([*examples, gzip.compress(examples[0])]):
            (folder / target / f"seed{number}").write_bytes(content)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
