#include "data/formats/foreign.h"

#include <string.h>

#include "base/file.h"
#include "base/memory.h"
#include "data/formats/pictures/picture.h"
#include "data/io/paths.h"

#define PIPED(command) "pipe it in as text: `" command " | lamina train -`"
#define BY_DUCKDB PIPED("duckdb -csv -c \"FROM 'FILE'\"")
#define BY_PYTHON(function) "load it in Python with " function "(), and give Lamina that"
#define AS_SHEET "save the sheet as CSV, or " BY_PYTHON("pandas.read_excel")
#define FROM_R "load it in R, and save the table with write.csv()"

/* The first that fits is taken. One with both `magic` and `ending` needs both. */
static const struct foreign_kind {
    const char *name, *way_in;
    const char *magic, *ending;
    size_t offset; /* of the magic */
} kinds[] = {
    {"a Parquet file", BY_DUCKDB, .magic = "PAR1"},
    {"a Feather or Arrow file", BY_PYTHON("pandas.read_feather"), .magic = "ARROW1"},
    {"a Feather file", BY_PYTHON("pandas.read_feather"), .magic = "FEA1"},
    {"an Arrow stream", BY_PYTHON("pyarrow.ipc.open_stream"), .magic = "\xff\xff\xff\xff"},
    {"an ORC file", BY_PYTHON("pandas.read_orc"), .magic = "ORC", .ending = ".orc"},
    {"an Avro file", BY_PYTHON("polars.read_avro"), .magic = "Obj\1"},
    {"an AnnData file (HDF5)", "load it in Python with anndata.read_h5ad(), and give Lamina its X",
     .magic = "\x89HDF", .ending = ".h5ad"},
    {"a NetCDF file (HDF5)", BY_PYTHON("xarray.open_dataset().to_dataframe"), .magic = "\x89HDF",
     .ending = ".nc"},
    {"an HDF5 file", "open it in Python with h5py, and save the array with numpy.save()",
     .magic = "\x89HDF"},
    {"a NetCDF file", BY_PYTHON("xarray.open_dataset().to_dataframe"), .magic = "CDF",
     .ending = ".nc"},
    {"a MATLAB file", "load it in MATLAB, and save the table with writematrix()",
     .magic = "MATLAB "},
    {"an Excel workbook (.xlsx)", AS_SHEET, .magic = "PK\3\4", .ending = ".xlsx"},
    {"an Excel workbook (.xlsm)", AS_SHEET, .magic = "PK\3\4", .ending = ".xlsm"},
    {"an OpenDocument spreadsheet (.ods)", AS_SHEET, .magic = "PK\3\4", .ending = ".ods"},
    {"a zip archive, as .xlsx and .ods workbooks are",
     "save a workbook's sheet as CSV; unpack an archive, or " PIPED("unzip -p FILE"),
     .magic = "PK\3\4"},
    {"an Excel workbook (.xls)", AS_SHEET, .magic = "\xd0\xcf\x11\xe0"},
    {"an SQLite database", PIPED("sqlite3 -header -csv FILE 'SELECT * FROM t'"),
     .magic = "SQLite format 3"},
    {"a DuckDB database", PIPED("duckdb -csv FILE 'FROM t'"), .magic = "DUCK", .offset = 8},
    {"an R object (.rds)", FROM_R, .ending = ".rds"},
    {"an R workspace (.rda)", FROM_R, .ending = ".rda"},
    {"an R workspace (.RData)", FROM_R, .ending = ".RData"},
    {"an R workspace", FROM_R, .magic = "RDX"},
    {"an SPSS file", BY_PYTHON("pandas.read_spss"), .magic = "$FL"},
    {"a Stata file", BY_PYTHON("pandas.read_stata"), .ending = ".dta"},
    {"a SAS file", BY_PYTHON("pandas.read_sas"), .ending = ".sas7bdat"},
    {"a SAS transport file", BY_PYTHON("pandas.read_sas"), .ending = ".xpt"},
    {"a Python pickle", BY_PYTHON("pandas.read_pickle"), .magic = "\x80\4"},
    {"a Python pickle", BY_PYTHON("pandas.read_pickle"), .magic = "\x80\5"},
    {"a tar archive", "unpack it with `tar xf FILE`", .magic = "ustar", .offset = 257},
    {"a 7-Zip archive", "unpack it with `7z x FILE`", .magic = "7z\xbc\xaf"},
    {"compressed with xz", PIPED("xzcat FILE"), .magic = "\xfd\x37zXZ"},
    {"compressed with bzip2", PIPED("bzcat FILE"), .magic = "1AY&SY", .offset = 4},
    {"compressed with zstd", PIPED("zstdcat FILE"), .magic = "\x28\xb5\x2f\xfd"},
    {"compressed with LZ4", PIPED("lz4cat FILE"), .magic = "\x04\x22\x4d\x18"},
    {"JSON Lines", BY_DUCKDB, .magic = "{", .ending = ".jsonl"},
    {"JSON Lines", BY_DUCKDB, .magic = "{", .ending = ".ndjson"},
};

/* Text may start with any word, and have any name. */
static bool is_binary(const lam_input *input)
{
    for (size_t i = 0; i < input->head_size; i++)
        if ((unsigned char)input->head[i] < '\t')
            return true;
    return false;
}

static bool fits(const struct foreign_kind *kind, const lam_input *input)
{
    if (kind->magic && (kind->offset >= input->head_size ||
                        strncmp(input->head + kind->offset, kind->magic, strlen(kind->magic)) != 0))
        return false;
    if (kind->ending && !lam_path_has_ending(input->path, (const char *[]){kind->ending, NULL}))
        return false;
    return (kind->magic && kind->ending) || is_binary(input);
}

const char *lam_foreign_output_ending(const char *path)
{
    static const char *const others[] = {
        ".parquet", ".feather",     ".arrow",  ".avro",   ".h5",   ".hdf5", ".mat",
        ".xls",     ".db",          ".sqlite", ".duckdb", ".sav",  ".pkl",  ".pickle",
        ".npz",     ".safetensors", ".zip",    ".tar",    ".7z",   ".gz",   ".xz",
        ".bz2",     ".zst",         ".lz4",    ".tsv",    ".arff", ".mtx",  ".json",
        ".xml",     ".yaml",        ".yml",    ".html",   ".pdf",  ".svg"};
    bool is_foreign = lam_is_picture_path(path);
    for (size_t i = 0; i < LAM_COUNT(kinds); i++)
        is_foreign |= kinds[i].ending && lam_path_ends_with(path, kinds[i].ending);
    for (size_t i = 0; i < LAM_COUNT(others); i++)
        is_foreign |= lam_path_ends_with(path, others[i]);
    return is_foreign ? strrchr(path, '.') : NULL;
}

bool lam_check_not_foreign(const lam_input *input, lam_error *err)
{
    for (size_t i = 0; i < LAM_COUNT(kinds); i++)
        if (fits(&kinds[i], input))
            return lam_fail_in(err, LAM_E_INPUT, input->path,
                               "this is %s, which Lamina does not read; %s", kinds[i].name,
                               kinds[i].way_in);
    return true;
}
