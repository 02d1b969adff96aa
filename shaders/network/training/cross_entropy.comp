// Softmax and cross-entropy in one, so that no share is ever divided by.
#include "network/chain/softmax.glsl"
#include "network/training/loss.glsl"

void main()
{
    float loss = 0;
    uint first = lam_item_index() * IN_PACKS;
    if (lam_item_index() < pass.samples) {
        Softmax softmax = softmax_of(first);
        loss = softmax.peak + log(softmax.total);
        for (uint pack = 0; pack < IN_PACKS; pack++) {
            vec4 target = load_target(first + pack);
            loss -= dot(target, load_input(first + pack));
            store_input_error(first + pack, shares_at(softmax, first, pack) - target);
        }
    }
    log_loss(loss);
}
