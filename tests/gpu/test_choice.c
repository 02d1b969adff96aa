/* The choice among the devices of a machine that has many. */
#include "base/memory.h"
#include "gpu/choice.h"
#include "support/check.h"

/* By the bus, NVIDIA's tools number its three cards 2, 0 and 1. */
static const lam_candidates machine = {
    .items = {{"llvmpipe", LAM_CLASS_SOFTWARE, 512, false, 0, ""},
              {"Small card", LAM_CLASS_DISCRETE, 12, true, 0xc1, "aa11aaaa-0000"},
              {"Twin card", LAM_CLASS_DISCRETE, 80, true, 0x17, "bb22bbbb-0000"},
              {"Graphics", LAM_CLASS_INTEGRATED, 128, false, 0, ""},
              {"Twin card", LAM_CLASS_DISCRETE, 80, true, 0x65, "cc33cccc-0000"}},
    .count = 5,
};

static void expect(const char *wanted, const char *visible, const char *by_rank)
{
    char taken[5] = "";
    for (uint32_t rank = 0; rank < LAM_COUNT(taken) - 1; rank++) {
        uint32_t index = 0;
        assert_ok(lam_candidate_pick(&machine, &(lam_gpu_desc){.device = wanted, .spread = rank},
                                     visible, &index, &err));
        taken[rank] = (char)('0' + index);
    }
    assert_string_equal(taken, by_rank);
}

static void ranks_spread_over_unequal_cards_from_the_largest(void **state)
{
    (void)state;
    expect(NULL, NULL, "2412");
    expect("twin", NULL, "2424");
    expect("3", NULL, "3333");
}

static void only_visible_cards_are_taken(void **state)
{
    (void)state;
    expect(NULL, "0", "2222");
    expect(NULL, "2,1", "4141");
    expect(NULL, "2, 1", "4141");
    expect(NULL, "GPU-AA11,GPU-bb22bbbb-0000", "2121");
    expect(NULL, "2,-1,0", "1111");
    expect(NULL, "1,7,0", "4444");
    const char *const hiding_all[] = {"", "-1", "NoDevFiles", "GPU-", "MIG-aa11", "0x"};
    for (size_t i = 0; i < LAM_COUNT(hiding_all); i++)
        expect(NULL, hiding_all[i], "3333");
}

static void a_hidden_card_can_still_be_named(void **state)
{
    (void)state;
    expect("twin", "1", "4444");
    expect("small", "1", "1111");
    expect("2", "", "2222");
    const lam_candidates one = {.items = {machine.items[1]}, .count = 1};
    uint32_t index = 0;
    assert_fails(lam_candidate_pick(&one, &(lam_gpu_desc){0}, "1", &index, &err), LAM_E_DEVICE,
                 "CUDA_VISIBLE_DEVICES is '1'");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(ranks_spread_over_unequal_cards_from_the_largest),
        cmocka_unit_test(only_visible_cards_are_taken),
        cmocka_unit_test(a_hidden_card_can_still_be_named),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
