// Surrounds the user's text in a pass of a custom layer.
#include "common/index.glsl"

layout(local_size_x = 64) in;

#if LAM_DEBUGGING
#include "custom/debug.glsl"
#else
#define lam_begin_item(item)
#define lam_check_place(row, feature)
#define lam_print(value)
#endif

int lam_label(uint row)
{
    lam_check_place(row, 0);
    return row < params.rows ? int(lam_batch.values[LAM_BATCH * LAM_FEATURES + row]) : -1;
}

float lam_input(uint row, uint feature)
{
    lam_check_place(row, feature);
    bool is_inside = row < params.rows && feature < LAM_FEATURES;
    return is_inside ? lam_batch.values[row * LAM_FEATURES + feature] : 0.0;
}

float lam_random(uint item, uint draw)
{
    return lam_random_uniform(uvec4(params.lam_seed, params.step, item, draw));
}

float lam_random_normal(uint item, uint draw)
{
    return lam_random_normal(uvec4(~params.lam_seed, params.step, item, draw));
}

uint lam_epoch()
{
    return params.lam_epoch;
}

uint lam_round()
{
    return params.lam_round;
}

void lam_main(uint item);

void main()
{
    uint lam_item = lam_item_index();
    lam_begin_item(lam_item);
    if (lam_item < params.lam_items)
        lam_main(lam_item);
#if LAM_SOFTWARE
    // Once lavapipe has cut an invocation's loops short, each later loop runs a single turn.
    uint lam_turns = 0;
    while (lam_turns < params.lam_two)
        lam_turns++;
    if (lam_turns < 2)
        lam_status.cut_pass = params.lam_pass + 1;
#endif
}

#include "lam_source"
