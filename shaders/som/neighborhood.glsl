/* Indexes the neighbourhood's tables. */

uint gap_between(uint first, uint second)
{
    return max(first, second) - min(first, second);
}

/* 1 for the rows that a hex grid shifts right. */
uint shift_of(uint y)
{
    return HEX != 0 ? y % 2 : 0;
}

/* A macro, because only some of the shaders that include this file bind the table. */
#define factor_across(row_gap, half_step, other_half_step)                                         \
    across.factors[(row_gap) * 2 * SOM_WIDTH + gap_between(half_step, other_half_step)]
