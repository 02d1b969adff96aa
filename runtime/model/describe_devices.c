/* The report of `lamina devices`. */
#include "base/memory.h"
#include "gpu/gpu.h"
#include "layers/family.h"
#include "model/report.h"

enum { MAX_DEVICES = 64 };

static json_t *describe_device(const lam_gpu_info *info, size_t number)
{
    const char *const paths[] = {
        info->subgroup_operations ? "subgroups" : NULL,
        info->float16 ? "float16" : NULL,
        info->matrices == LAM_MATRIX_KHR ? "cooperative matrices (KHR)" : NULL,
        info->matrices == LAM_MATRIX_NV ? "cooperative matrices (NV)" : NULL,
    };
    return json_pack("{s:o, s:s, s:s, s:s, s:I, s:[s*, s*, s*, s*]}", "device",
                     json_sprintf("%zu", number), "name", info->name, "kind", info->kind, "driver",
                     info->driver, "memory_bytes", (json_int_t)info->memory_bytes, "fast_paths",
                     paths[0], paths[1], paths[2], paths[3]);
}

char *lam_describe_devices(lam_error *err)
{
    size_t count = 0;
    lam_gpu_info *infos = lam_alloc(MAX_DEVICES, sizeof *infos, err);
    if (!infos || !lam_gpu_list(infos, MAX_DEVICES, &count, err)) {
        free(infos);
        return NULL;
    }
    json_t *devices = json_array();
    for (size_t i = 0; i < LAM_MIN(count, MAX_DEVICES); i++)
        lam_json_append(&devices, describe_device(&infos[i], i));
    free(infos);
    for (const lam_family *const *family = lam_families; *family; family++)
        if ((*family)->host_kernels)
            lam_json_append(&devices, json_pack("{s:s, s:s+, s:s, s:[s]}", "device", "cpu", "name",
                                                "native code, for ", (*family)->plural, "kind",
                                                "native", "fast_paths", (*family)->host_kernels()));
    return lam_report(json_pack("{s:o}", "devices", devices), err);
}
