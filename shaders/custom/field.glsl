// The value at a row-major index of the field that the parameters describe.
float field_value(uint index)
{
    uint place = params.offset;
    [[unroll]] for (int axis = CUSTOM_MAX_RANK - 1; axis >= 0; axis--) {
        if (axis < params.rank) {
            place += index % params.shape[axis] * params.stride[axis];
            index /= params.shape[axis];
        }
    }
    uint word = source.words[place];
    if (params.is_float)
        return uintBitsToFloat(word);
    return params.is_signed ? float(int(word)) : float(word);
}

// By its bits, since a driver may assume that isnan() is never true.
bool is_nan(float value)
{
    return (floatBitsToUint(value) & 0x7fffffffu) > 0x7f800000u;
}
