/* Each pass's time, held against what the device can do. */

#include "base/memory.h"
#include "model/report.h"
#include "model/run.h"

static double number(const json_t *object, const char *key)
{
    return json_number_value(json_object_get(object, key));
}

json_t *lam_profile_passes(const lam_model *model)
{
    size_t count = 0;
    const lam_pass_time *times = model->gpu ? lam_gpu_profile(model->gpu, &count) : NULL;
    json_t *passes = json_array();
    for (size_t i = 0; passes && i < count; i++) {
        const lam_pass_time *time = &times[i];
        size_t place = 0;
        while (place < json_array_size(passes) &&
               number(json_array_get(passes, place), "seconds") >= time->seconds)
            place++;
        json_t *pass =
            json_pack("{s:s, s:I, s:f, s:f, s:f, s:b}", "name", time->name, "calls",
                      (json_int_t)time->calls, "seconds", time->seconds, "flops", time->flops,
                      "bytes", time->bytes, "uses_matrices", time->uses_matrices);
        if (json_array_insert_new(passes, place, pass) != 0) {
            json_decref(passes);
            passes = NULL;
        }
    }
    return passes;
}

static double share(double amount, double seconds, double rate)
{
    return seconds > 0 && rate > 0 ? amount / seconds / rate : 0;
}

static bool add_shares(json_t *pass, const lam_gpu_rates *rates)
{
    const double seconds = number(pass, "seconds"), flops = number(pass, "flops");
    const double matrix_flops = json_is_true(json_object_get(pass, "uses_matrices")) ? flops : 0;
    return json_object_update_new(
               pass, json_pack("{s:f, s:f, s:f}", "bandwidth_share",
                               share(number(pass, "bytes"), seconds, rates->bytes), "float32_share",
                               share(flops - matrix_flops, seconds, rates->flops), "matrix_share",
                               share(matrix_flops, seconds, rates->matrix_flops))) == 0;
}

char *lam_model_profile(lam_model *model, lam_error *err)
{
    lam_run *run = model->run;
    if (!run->device.desc.profile) {
        (void)lam_fail(err, LAM_E_INPUT, "no pass was timed; set `profile` in the model's options");
        return NULL;
    }
    if (model->gpu && !lam_gpu_finish(model->gpu, err))
        return NULL;
    json_t *passes = run->passes ? json_deep_copy(run->passes) : lam_profile_passes(model);
    lam_gpu_rates rates = {0};
    if (model->gpu && !lam_gpu_measure(model->gpu, &rates, err)) {
        json_decref(passes);
        return NULL;
    }
    if (model->gpu)
        lam_gpu_profile_reset(model->gpu);
    bool ok = true;
    for (size_t i = 0; i < json_array_size(passes); i++)
        ok = ok && add_shares(json_array_get(passes, i), &rates);
    json_t *report =
        json_pack("{s:s, s:f, s:f, s:f, s:o}", "device", lam_device_name(model), "bytes_per_second",
                  rates.bytes, "float32_flops_per_second", rates.flops, "matrix_flops_per_second",
                  rates.matrix_flops, "passes", passes);
    if (!ok)
        json_decref(report);
    return lam_report(ok ? report : NULL, err);
}
