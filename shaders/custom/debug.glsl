// The checks of a pass that is being debugged. instrument.c adds the calls of the first three to
// the user's code. Their parameters are const, which makes the compiler pass them by value.

uint lam_this_item;
bool lam_has_fault = false;

void lam_note_fault(uint lam_kind, uint lam_subject, uint lam_value, uint lam_limit)
{
    if (lam_has_fault)
        return;
    lam_has_fault = true;
    uint lam_slot = atomicAdd(lam_debug.fault_count, 1);
    if (lam_slot < LAM_DEBUG_MAX_NOTES)
        lam_debug.faults[lam_slot] =
            lam_debug_fault(lam_this_item, lam_kind, lam_subject, int(lam_value), lam_limit);
}

uint lam_check_index(const uint lam_index, const uint lam_length, const uint lam_name)
{
    if (lam_index < lam_length)
        return lam_index;
    lam_note_fault(LAM_DEBUG_BAD_INDEX, lam_name, lam_index, lam_length);
    return 0;
}

#define LAM_WIDEN(pair, value) atomicMax(pair[0], value), atomicMax(pair[1], ~(value))

void lam_note_read(const uint lam_block, const uint lam_offset)
{
    uint lam_word = lam_debug.blocks[lam_block].first_touch + lam_offset / 4;
    if (lam_debug.blocks[lam_block].is_traced)
        LAM_WIDEN(lam_debug.touches[lam_word].readers, lam_this_item + 1);
}

void lam_note_write(const uint lam_block, const uint lam_offset, const uint lam_bits,
                    const uint lam_is_float)
{
    bool lam_is_nan = lam_is_float != 0 && (lam_bits & 0x7fffffffu) > 0x7f800000u;
    if (lam_is_nan && !lam_debug.blocks[lam_block].takes_nan)
        lam_note_fault(LAM_DEBUG_NOT_A_NUMBER, lam_block, lam_offset, 0);
    uint lam_word = lam_debug.blocks[lam_block].first_touch + lam_offset / 4;
    if (lam_debug.blocks[lam_block].is_traced) {
        LAM_WIDEN(lam_debug.touches[lam_word].writers, lam_this_item + 1);
        LAM_WIDEN(lam_debug.touches[lam_word].values, lam_bits);
    }
}

void lam_begin_item(uint lam_item)
{
    lam_this_item = lam_item;
    // This never holds, but the compiler drops a function that nothing calls.
    if (params.lam_two == 0) {
        lam_note_read(0, lam_check_index(0, 0, 0));
        lam_note_write(0, 0, 0, 0);
    }
}

void lam_check_place(uint lam_row, uint lam_feature)
{
    if (lam_row >= LAM_BATCH)
        lam_note_fault(LAM_DEBUG_BAD_ROW, 0, lam_row, LAM_BATCH);
    if (lam_feature >= LAM_FEATURES)
        lam_note_fault(LAM_DEBUG_BAD_FEATURE, 0, lam_feature, LAM_FEATURES);
}

void lam_print_bits(uint lam_line, uint lam_kind, uint lam_count, uvec4 lam_bits)
{
    uint lam_slot = atomicAdd(lam_debug.print_count, 1);
    if (lam_slot < LAM_DEBUG_MAX_NOTES)
        lam_debug.prints[lam_slot] =
            lam_debug_print(lam_this_item, lam_line, lam_kind, lam_count,
                            uint[4](lam_bits.x, lam_bits.y, lam_bits.z, lam_bits.w));
}

#define LAM_PRINTER(type, kind, count, bits)                                                       \
    void lam_print_at(uint lam_line, type lam_value)                                               \
    {                                                                                              \
        lam_print_bits(lam_line, kind, count, bits);                                               \
    }
#define LAM_PRINTERS(one, two, three, four, kind, to_bits)                                         \
    LAM_PRINTER(one, kind, 1, uvec4(to_bits(lam_value)))                                           \
    LAM_PRINTER(two, kind, 2, uvec4(to_bits(lam_value), 0, 0))                                     \
    LAM_PRINTER(three, kind, 3, uvec4(to_bits(lam_value), 0))                                      \
    LAM_PRINTER(four, kind, 4, uvec4(to_bits(lam_value)))

LAM_PRINTERS(float, vec2, vec3, vec4, LAM_DEBUG_FLOATS, floatBitsToUint)
LAM_PRINTERS(int, ivec2, ivec3, ivec4, LAM_DEBUG_INTS, )
LAM_PRINTERS(uint, uvec2, uvec3, uvec4, LAM_DEBUG_UINTS, )
LAM_PRINTER(bool, LAM_DEBUG_UINTS, 1, uvec4(lam_value))

#define lam_print(value) lam_print_at(__LINE__, value)
