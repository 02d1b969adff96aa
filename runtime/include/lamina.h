/* Lamina: trains self-organizing maps, cortical sheets, small image networks and layers of your
 * own, on any Vulkan device. docs/api.md shows how the functions fit together.
 *
 * The library has no global state and never prints or exits. Each handle is for one thread at a
 * time. A function that can fail returns false or NULL and fills its lam_error, which must not be
 * NULL. Destroy functions accept a pointer to NULL, and clear the pointer.
 *
 * Later releases stay compatible. Structs that start with `size` may gain members: set it to their
 * sizeof, and zero what you do not use. Structs that the library hands out by pointer may gain
 * members too, and enums values. Reports are JSON text, which may gain keys; release them with
 * lam_free(). */
#ifndef LAMINA_H
#define LAMINA_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#ifdef __GNUC__
#pragma GCC visibility push(default)
#endif

const char *lam_version(void); /* "MAJOR.MINOR.PATCH" */
void lam_free(char *text);

/* Errors and notes */

typedef enum lam_status {
    LAM_OK,
    LAM_E_INPUT,    /* a config, a data file or an argument is wrong */
    LAM_E_LIMIT,    /* the job is past a limit of Lamina or of the device */
    LAM_E_MEMORY,   /* the host ran out of memory */
    LAM_E_OUTPUT,   /* a file could not be written */
    LAM_E_DEVICE,   /* there is no usable device, or it was lost */
    LAM_E_DIVERGED, /* the loss stopped being a number */
    LAM_E_INTERNAL, /* a defect in Lamina */
    LAM_E_FAULT     /* under `debug`: a user's pass has a bug */
} lam_status;

enum { LAM_MESSAGE_SIZE = 4096 };

typedef struct lam_error {
    lam_status code;
    char message[LAM_MESSAGE_SIZE]; /* "FILE:LINE:COL: error: what is wrong; the remedy" */
} lam_error;

typedef enum lam_severity { LAM_NOTE, LAM_WARNING } lam_severity;

/* Receives what a user should hear though nothing failed. `hear` may be NULL. */
typedef struct lam_listener {
    void (*hear)(lam_severity severity, const char *text, void *user);
    void *user;
} lam_listener;

/* Frames: tables in memory with named and typed columns, from pandas, Polars, DuckDB or any other
 * source of an Arrow C stream. They are read by the same rules as files. */

struct ArrowArrayStream;
typedef struct lam_frame lam_frame;

/* Reads the stream to its end and releases it, even on failure. The frame holds on to the stream's
 * batches without copying them. It may be used any number of times, and by several threads. */
bool lam_frame_create(struct ArrowArrayStream *stream, lam_frame **frame, lam_error *err);
void lam_frame_destroy(lam_frame **frame);

/* Configs */

typedef struct lam_config lam_config;

typedef enum lam_path_kind { LAM_PATH_CONFIG, LAM_PATH_MODEL, LAM_PATH_DATA } lam_path_kind;

/* What a path from a user stands for. A run's folder is a model. */
lam_path_kind lam_path_kind_of(const char *path);

bool lam_config_load(const char *path, lam_config **config, lam_error *err);
/* Paths in `yaml` are relative to the working folder. */
bool lam_config_parse(const char *yaml, lam_config **config, lam_error *err);
/* A config for a map that suits these data files, globs or folders. */
bool lam_config_suggest(const char *const *paths, size_t count, lam_config **config,
                        lam_error *err);
/* The same for a frame, which must then be given to lam_model_create() as well. */
bool lam_config_suggest_frame(const lam_frame *frame, lam_config **config, lam_error *err);
/* Overrides one key: "train.epochs=5", "layers.0.size=[30,20]". */
bool lam_config_set(lam_config *config, const char *assignment, lam_error *err);
void lam_config_destroy(lam_config **config);

/* Processes that mpirun started, which share a map's rows. */

typedef struct lam_group lam_group;

/* Once in a process. *group is NULL where no launcher started it. */
bool lam_group_join(lam_group **group, lam_error *err);
uint32_t lam_group_rank(const lam_group *group); /* 0 for NULL */
/* An `exit_status` other than 0 aborts every process of the group, this one included, since the
 * others may be waiting for it. */
void lam_group_leave(lam_group **group, int exit_status);

/* Making a model */

typedef struct lam_model lam_model;

/* Samples in the caller's memory, row-major. NaN marks a missing value. */
typedef struct lam_rows {
    const float *values;
    uint64_t count;
    uint32_t features;
} lam_rows;

/* The same as compressed sparse rows (CSR). Row r has the entries from starts[r] up to
 * starts[r + 1], and is zero elsewhere. Its indices may be in any order; repeated ones add up. */
typedef struct lam_sparse_rows {
    const uint64_t *starts;  /* count + 1 */
    const uint32_t *indices; /* from 0 */
    const float *values;
    uint64_t count;
    uint32_t features;
} lam_sparse_rows;

/* Wherever options are taken, NULL stands for the defaults. Their strings are not kept. */
typedef struct lam_options {
    size_t size;
    lam_listener listener;
    const char *device;    /* "auto" (default), "vulkan", "cpu", a number, or part of a name */
    uint64_t memory_limit; /* in bytes, on the device */
    bool profile;          /* times every pass, for lam_model_profile() */

    /* For lam_model_create() and lam_sweep() alone. */
    const lam_rows *rows; /* in place of `data.train`; the values must last until training ends */
    const char *from;     /* a saved model, whose weights the new one starts with */
    const char *folder;   /* takes the checkpoints and the results; without it nothing is written */
    bool resume;          /* continues from the checkpoint in `folder`, if there is one */
    bool force;           /* overwrites another run in `folder` */
    lam_group *group;     /* must outlive the model */
    const char *const *feature_names; /* one for each feature of `rows`, or NULL */
    /* What `rows` come with, if anything. A network learns from the targets, or else the labels. */
    const int32_t *labels;          /* one for each row: its class, from 0, or -1 for none */
    const char *const *label_names; /* ending in NULL; without them, classes go by their numbers */
    const lam_rows *targets;  /* the output that each row should give; they last as the rows do */
    uint32_t height, width;   /* of rows that are pictures, stored by row, column and channel */
    const lam_frame *frame;   /* in place of `data.train`; it is not needed after the call */
    const float *row_weights; /* for each row in memory, as how many it counts; they are copied */

    /* If not 0: checks every index of a custom layer's passes, stops at their first NaN, reports a
     * result that depends on the order of the items, and tells the listener what they print. */
    uint64_t debug;
    const lam_sparse_rows *sparse_rows; /* in place of `rows`; their arrays last as long */
    const char *const *row_names;       /* one for each of `rows`, or NULL */
} lam_options;

/* Reads the data and gets ready for the first step. It copies the config, and writes nothing. */
bool lam_model_create(const lam_config *config, const lam_options *options, lam_model **model,
                      lam_error *err);
/* Opens a model file, a run's folder, or a config that needs no training. It takes a device only
 * when the model is first run. */
bool lam_model_open(const char *path, const lam_options *options, lam_model **model,
                    lam_error *err);
/* Writes a safetensors file, whole or not at all. */
bool lam_model_save(lam_model *model, const char *path, lam_error *err);
void lam_model_destroy(lam_model **model);

/* Training */

/* Where several stages learn, `done` starts again at each. */
typedef struct lam_progress {
    uint64_t done, total; /* of the stage, in `unit`s */
    const char *unit;     /* "epoch" or "step" */
    double seconds;       /* spent training so far */
    bool finished;        /* the last stage has */
    const char *metric; /* the chief figure of the latest history entry, such as "loss"; or NULL */
    double value;
    uint32_t stage, stage_count; /* among those that learn, from 0 */
} lam_progress;

/* Lives as long as the model, and follows it. */
const lam_progress *lam_model_progress(const lam_model *model);

/* One epoch, or a short run of steps; nothing once training has finished. With a folder, it writes
 * a checkpoint when one is due, and all the run's files after the last step. */
bool lam_model_step(lam_model *model, lam_error *err);
/* Writes a checkpoint now, if the model has a folder and has changed since the last. */
bool lam_model_checkpoint(lam_model *model, lam_error *err);

/* Hears of each step, and returns whether to go on. It may read the model. */
typedef bool lam_watcher(const lam_progress *progress, void *user);

/* Steps to the end, or until `watch` (which may be NULL) says stop, and then checkpoints. */
bool lam_model_train(lam_model *model, lam_watcher *watch, void *user, lam_error *err);

/* Using a model */

/* An array that is the caller's to destroy. */
typedef struct lam_tensor {
    const char *type; /* as NumPy names it: "float32", "uint32" ...; a bool is a "uint32" */
    uint32_t rank;
    const uint64_t *shape;
    uint64_t count;
    const void *values; /* row-major */
} lam_tensor;

double lam_tensor_at(const lam_tensor *tensor, uint64_t index);
void lam_tensor_destroy(lam_tensor **tensor);

/* A row's winner on a map. A row with no value at all has the unit LAM_NO_UNIT. */
typedef struct lam_match {
    uint32_t unit;
    float distance;
} lam_match;

#define LAM_NO_UNIT UINT32_MAX

/* Fills one match per row, on the model's last map. Rows are in the units of the training data; the
 * model scales them. */
bool lam_model_match(lam_model *model, const lam_rows *rows, lam_match *matches, lam_error *err);
/* Float32 of the shape (rows, units): a row's distance to each unit, or NaN if it has no value. */
bool lam_model_distances(lam_model *model, const lam_rows *rows, lam_tensor **distances,
                         lam_error *err);
/* The last layer's output, as float32 of the shape (rows, height, width, channels). A map with
 * neither `window` nor `output` gives 1 x 1 x 3: the winner's row, its column and its distance. */
bool lam_model_apply(lam_model *model, const lam_rows *rows, lam_tensor **outputs, lam_error *err);

typedef struct lam_files {
    size_t size;
    const char *const *paths; /* files, globs or folders; "-" is standard input */
    size_t count;
    bool impute;            /* applying: fills missing values from each row's winner */
    const char *layer;      /* applying: stops at this layer and writes its raw values */
    const char *labels;     /* evaluating: a file of labels, where the data holds none */
    const lam_frame *frame; /* in place of `paths` */
    const lam_rows *rows;   /* likewise, for the functions that answer in memory */
    uint64_t join;          /* applying: if not 0, also writes the input's own columns */
    const lam_sparse_rows *sparse_rows; /* wherever `rows` may be given */
} lam_files;

/* Changes how this model reads files from now on: "data.encoding=latin1", "data.skip=2". It also
 * takes "report.rows=false". */
bool lam_model_set(lam_model *model, const char *assignment, lam_error *err);

bool lam_model_apply_files(lam_model *model, const lam_files *files, const char *output,
                           lam_error *err);

/* A column with either `numbers` or `codes`, one for each row. */
typedef struct lam_answer {
    const char *name;
    const float *numbers;     /* NaN where a row has none */
    const int32_t *codes;     /* whole numbers from 0; -1 where a row has none */
    const char *const *texts; /* what each code stands for; NULL where it stands for itself */
    uint64_t text_count;
} lam_answer;

/* It is the caller's to destroy, and may outlive the model. */
typedef struct lam_answers {
    uint64_t rows;
    size_t count;
    const lam_answer *const *columns;
} lam_answers;

/* What the model's last map says of each row: the columns of its CSV output, but for `index`. */
bool lam_model_answer(lam_model *model, const lam_files *files, lam_answers **answers,
                      lam_error *err);
void lam_answers_destroy(lam_answers **answers);

/* As lam_model_distances() and lam_model_apply(), for any input that lam_files can name. */
bool lam_model_distances_of(lam_model *model, const lam_files *files, lam_tensor **distances,
                            lam_error *err);
bool lam_model_outputs_of(lam_model *model, const lam_files *files, lam_tensor **outputs,
                          lam_error *err);

/* A report of the model's metrics on other data. */
char *lam_model_evaluate(lam_model *model, const lam_files *files, lam_error *err);

/* Clusters of the units of a model's last map, once it has trained */

typedef struct lam_cluster_options {
    size_t size;
    uint32_t clusters;  /* 0 chooses their number */
    const char *method; /* "ward", "average", "kmeans" or "consensus"; NULL keeps the map's */
    const char *folder; /* takes the model, its tables and its plots; NULL writes nothing */
    bool force;         /* overwrites a run in `folder` */
    bool reread;        /* reads the training data for the medians even if that takes long */
} lam_cluster_options;

/* Gives the map other clusters. It needs neither training nor the data. */
bool lam_model_cluster(lam_model *model, const lam_cluster_options *options, lam_error *err);
/* A report of the clusters: their sizes, and the columns that set each apart. */
char *lam_model_clusters(lam_model *model, lam_error *err);

/* Comparing settings and seeds */

typedef struct lam_sweep_plan {
    size_t size;
    const char *const *variations; /* each a key and its values: "layers.0.clusters=3,5,8" */
    size_t variation_count;
    uint32_t seeds; /* for each setting; 0 stands for 5 */
} lam_sweep_plan;

/* Trains the config under every combination of the values, on data that is read once. The report
 * has the metrics, and how well the clusters agree between seeds. The options' `folder` takes its
 * tables, and no model; those of an earlier sweep are replaced only with `force`. */
char *lam_sweep(const lam_config *config, const lam_options *options, const lam_sweep_plan *plan,
                lam_error *err);

/* Looking inside */

/* Reports. docs/api.md lists their keys. */
char *lam_model_metrics(const lam_model *model, lam_error *err);
char *lam_model_history(const lam_model *model, lam_error *err);
char *lam_model_config(lam_model *model, lam_error *err); /* with every default filled in */
char *lam_model_profile(lam_model *model, lam_error *err);
char *lam_model_describe(lam_model *model, lam_error *err); /* layers, and their fields */
/* The fields at or below a name such as "som", "som.neurons[2][3]" or "som.weights". */
char *lam_model_fields(lam_model *model, const char *name, lam_error *err);

/* Copies "som.weights", "som.neurons.hits" or "som.neurons[2][3].position". */
bool lam_model_read(lam_model *model, const char *name, lam_tensor **tensor, lam_error *err);

/* Writes one field as .npy, .csv, .png, .svg or .pdf, by the ending of `path`. */
bool lam_model_write_field(lam_model *model, const char *name, const char *path, lam_error *err);
/* `format` is "ssbo" or "esom". */
bool lam_model_export(lam_model *model, const char *format, const char *folder, lam_error *err);

/* Drawing. A `format` is "png", "svg" or "pdf". */

/* Writes the plots of a run into a folder, as PNG. */
bool lam_model_plot(lam_model *model, const char *folder, lam_error *err);
/* Writes them in any format, and report.html too; see lam_model_report() for what that needs. */
bool lam_model_plot_as(lam_model *model, const char *folder, const char *format, lam_error *err);

/* The text of report.html; release it with lam_free(). It reads some of the training rows, so those
 * that were given in memory must still be there. */
char *lam_model_report(lam_model *model, lam_error *err);

/* A report of all that can be drawn: those plots, and more. */
char *lam_model_views(lam_model *model, lam_error *err);

/* A file in memory, which is the caller's to destroy. */
typedef struct lam_drawing {
    const char *bytes; /* an extra NUL follows them */
    size_t size;
    uint32_t page_count; /* of its view */
} lam_drawing;

/* Draws a page, from 0, of the view with this name: "umatrix", "components", "curves" ... */
bool lam_model_draw(lam_model *model, const char *name, uint32_t page, const char *format,
                    lam_drawing **drawing, lam_error *err);
void lam_drawing_destroy(lam_drawing **drawing);

/* Steering, between steps. Each change is kept in the model file and in changes.csv. */

/* A report of the parameters that can change now, such as "som.sigma" or "v1.inhibition.rate". */
char *lam_model_parameters(lam_model *model, lam_error *err);
/* One that followed a schedule keeps this value from now on. */
bool lam_model_tune(lam_model *model, const char *name, double value, lam_error *err);

/* The neurons of a layer that lie at most `radius` rows and columns from a place. */
typedef struct lam_region {
    double row, column, radius;
} lam_region;

/* Writes a field, or with a `region` its part there. The values repeat to fill the field. */
bool lam_model_write(lam_model *model, const char *name, const double *values, uint64_t count,
                     const lam_region *region, lam_error *err);
/* Makes a lesion, or ends one. NULL stands for the whole layer. */
bool lam_model_silence(lam_model *model, const char *layer, const lam_region *region,
                       bool is_silent, lam_error *err);
char *lam_model_changes(const lam_model *model, lam_error *err); /* a report of them so far */

/* Keeps the state of the run in memory. So does the first change after a step, before it acts. */
bool lam_model_mark(lam_model *model, lam_error *err);
/* Goes back to the last mark, with the parameters as they were, also after a step that failed. */
bool lam_model_rewind(lam_model *model, lam_error *err);

/* The first of its three forms that is set counts. */
typedef struct lam_stimulus {
    size_t size;
    const char *pattern; /* keys as in data.pattern: "{type: grating, angle: 45}" */
    const float *values; /* one row, in the units of the training data */
    uint64_t row;        /* of the training data, from 0 */
} lam_stimulus;

/* Chooses the stimulus for lam_model_response(). Nothing learns from it. */
bool lam_model_show(lam_model *model, const lam_stimulus *stimulus, lam_error *err);
/* A layer's output by the present weights, as lam_model_apply() gives it for one row: (height,
 * width, channels). A layer that settles stops after so many `steps`, unless they are 0. */
bool lam_model_response(lam_model *model, const char *layer, uint32_t steps, lam_tensor **response,
                        lam_error *err);
/* A report of the training rows that a map's unit wins: their count, and the nearest `most`. */
char *lam_model_unit_rows(lam_model *model, const char *layer, uint32_t unit, uint64_t most,
                          lam_error *err);
/* Draws each frame of a field of `train.record`, as FOLDER/FIELD-00000.png and so on. */
bool lam_model_write_frames(lam_model *model, const char *name, const char *folder, lam_error *err);

/* Reports that need no model */

/* What a config's `data` section reads. Of the options it uses the listener and the frame. */
char *lam_describe_data(const lam_config *config, const lam_options *options, lam_error *err);
char *lam_describe_devices(lam_error *err);

#ifdef __GNUC__
#pragma GCC visibility pop
#endif

#ifdef __cplusplus
}
#endif

#endif
