// The squared or the absolute difference from the target.
#include "network/training/loss.glsl"

void main()
{
    float loss = 0;
    uint packs = pass.samples * IN_SAMPLE_PACKS;
    for (uint index = lam_item_index(); index < packs; index += LOSS_GROUPS * LOSS_GROUP_SIZE) {
        vec4 difference = load_input(index) - load_target(index);
        loss += LOSS_IS_SQUARED != 0 ? dot(difference, difference) : dot(abs(difference), vec4(1));
        store_input_error(index, LOSS_IS_SQUARED != 0 ? 2 * difference : sign(difference));
    }
    log_loss(loss);
}
