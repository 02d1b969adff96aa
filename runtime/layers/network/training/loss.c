#include "layers/network/training/loss.h"

#include "shaders/network/training/loss.h"

enum { MAX_GROUPS = 256 };

bool lam_loss_prepare(lam_loss *loss, lam_loss_kind kind, lam_chain *chain, lam_error *err)
{
    lam_op *exit = chain->exit;
    lam_shape shape = exit->input.shape;
    bool is_entropy = kind == LAM_LOSS_CROSS_ENTROPY;
    uint64_t items = chain->capacity * (is_entropy ? 1 : lam_shape_packs(shape));
    *loss = (lam_loss){
        .exit = exit,
        .targets = {.shape = shape},
        .groups = (uint32_t)LAM_MIN(lam_divide_up(items, LOSS_GROUP_SIZE), MAX_GROUPS),
        .terms = is_entropy ? 1 : (double)lam_shape_size(shape),
    };
    const lg_constant constants[] = {{"GROUPS", loss->groups},
                                     {"SLOTS", LAM_LOSS_SLOTS},
                                     {"IS_SQUARED", kind == LAM_LOSS_MSE},
                                     {0}};
    lam_kernel_desc desc = {
        .shader =
            is_entropy ? "network/training/cross_entropy.comp" : "network/training/difference.comp",
        .reads = {"Input", "Output"},
        .writes = {"InputErrors", "LossLog"},
        .params = "LossPass",
    };
    return lam_op_load_schema(exit, "network/training/loss.yaml", constants, err) &&
           lam_op_kernel(exit, &desc, &loss->kernel, err) &&
           lam_op_buffer(exit, "targets", lam_op_bytes(exit, shape, chain->capacity),
                         &loss->targets.buffer, err) &&
           lam_op_buffer(exit, "losses",
                         lg_block_size(lg_block_find(exit->own_schema, "LossLog"), 0), &loss->log,
                         err);
}

void lam_loss_record(const lam_loss *loss, uint32_t samples, uint32_t slot, bool is_first_pass)
{
    const lam_op *exit = loss->exit;
    lam_dispatch(
        exit->gpu, loss->kernel,
        &(lam_dispatch_desc){
            .reads = {lam_whole(exit->input.buffer), lam_whole(loss->targets.buffer)},
            .writes = {lam_whole(exit->input_errors.buffer), lam_whole(loss->log)},
            .params = &(LossPass){.samples = samples, .slot = slot, .is_first = is_first_pass},
            .groups = loss->groups,
            .bytes = 1.5 * lam_op_traffic(exit, samples),
        });
}

bool lam_loss_read(const lam_loss *loss, uint32_t slots, uint32_t batch, double *means,
                   lam_error *err)
{
    uint64_t count = (uint64_t)slots * loss->groups;
    float *sums = lam_alloc(count, sizeof *sums, err);
    if (!sums)
        return false;
    lam_download(loss->exit->gpu, sums, (lam_slice){loss->log, 0, count * sizeof *sums});
    bool ok = lam_gpu_finish(loss->exit->gpu, err);
    for (uint32_t slot = 0; slot < slots; slot++) {
        double total = 0;
        for (uint32_t group = 0; group < loss->groups; group++)
            total += sums[slot * loss->groups + group];
        means[slot] = total / (batch * loss->terms);
    }
    free(sums);
    return ok;
}
