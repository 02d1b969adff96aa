/* matrix.glsl on a device whose own matrices have sides of 8: each of ours is a few such pieces.
 * Sums are a plain array between operations, so that shaders can index them. */

const uint LAM_DOWN = 16 / LAM_MATRIX_ROWS, LAM_ACROSS = 16 / LAM_MATRIX_COLUMNS;
const uint LAM_DEEP = 16 / LAM_MATRIX_DEPTH;

#define lam_right_piece LAM_RIGHT(LAM_MATRIX_DEPTH, LAM_MATRIX_COLUMNS)
#define lam_sums_piece LAM_SUMS(LAM_MATRIX_ROWS, LAM_MATRIX_COLUMNS)

/* Pieces are numbered row by row. */
struct lam_left {
    LAM_LEFT(LAM_MATRIX_ROWS, LAM_MATRIX_DEPTH) pieces[LAM_DOWN * LAM_DEEP];
};

struct lam_right {
    lam_right_piece pieces[LAM_DEEP * LAM_ACROSS];
};

#define lam_sums float[LAM_MOST_ELEMENTS]

uint lam_sums_piece_length()
{
    lam_sums_piece piece;
    return piece.length();
}

uint lam_right_piece_length()
{
    lam_right_piece piece;
    return piece.length();
}

#define lam_sums_length() (LAM_DOWN * LAM_ACROSS * lam_sums_piece_length())
#define lam_right_length() (LAM_DEEP * LAM_ACROSS * lam_right_piece_length())
#define LAM_RIGHT_ELEMENT(right, i)                                                                \
    right.pieces[(i) / lam_right_piece_length()][(i) % lam_right_piece_length()]

lam_sums_piece lam_piece_of(lam_sums sums, uint index)
{
    lam_sums_piece piece = lam_sums_piece(0.0);
    [[unroll]] for (uint i = 0; i < lam_sums_piece_length(); i++)
        piece[i] = sums[index * lam_sums_piece_length() + i];
    return piece;
}

void lam_set_piece(inout lam_sums sums, uint index, lam_sums_piece piece)
{
    [[unroll]] for (uint i = 0; i < lam_sums_piece_length(); i++)
        sums[index * lam_sums_piece_length() + i] = piece[i];
}

/* Where a piece of this size starts, in an array with `packed` scalars to an element. */
uint lam_piece_start(uint index, uvec2 size, uint packed, uint stride, bool by_column)
{
    uvec2 corner = uvec2(index / (16 / size.y), index % (16 / size.y)) * size;
    return by_column ? corner.y * stride + corner.x / packed
                     : corner.x * stride + corner.y / packed;
}

#define LAM_EACH_PIECE(count) [[unroll]] for (uint lam_i = 0; lam_i < (count); lam_i++)

#define LAM_LOAD_OPERAND(matrix, size, array, first, stride, by_column)                            \
    LAM_EACH_PIECE(matrix.pieces.length())                                                         \
    LAM_LOAD(matrix.pieces[lam_i], array,                                                          \
             (first) + lam_piece_start(lam_i, size, 8, stride, by_column), stride, by_column)

#define lam_load_left(matrix, array, first, stride, by_column)                                     \
    LAM_LOAD_OPERAND(matrix, uvec2(LAM_MATRIX_ROWS, LAM_MATRIX_DEPTH), array, first, stride,       \
                     by_column)

#define lam_load_right(matrix, array, first, stride, by_column)                                    \
    LAM_LOAD_OPERAND(matrix, uvec2(LAM_MATRIX_DEPTH, LAM_MATRIX_COLUMNS), array, first, stride,    \
                     by_column)

#define LAM_SUMS_START(packed, first, stride, by_column)                                           \
    (first) + lam_piece_start(lam_i, uvec2(LAM_MATRIX_ROWS, LAM_MATRIX_COLUMNS), packed, stride,   \
                              by_column)

#define lam_load_sums(matrix, array, first, stride, by_column)                                     \
    LAM_EACH_PIECE(LAM_DOWN * LAM_ACROSS) {                                                        \
        lam_sums_piece lam_piece;                                                                  \
        LAM_LOAD(lam_piece, array, LAM_SUMS_START(1, first, stride, by_column), stride, by_column); \
        lam_set_piece(matrix, lam_i, lam_piece);                                                   \
    }

#define LAM_STORE_SUMS(packed, matrix, array, first, stride, by_column)                            \
    LAM_EACH_PIECE(LAM_DOWN * LAM_ACROSS)                                                          \
    LAM_STORE(lam_piece_of(matrix, lam_i), array,                                                  \
              LAM_SUMS_START(packed, first, stride, by_column), stride, by_column)

#define lam_store_sums(matrix, array, first, stride, by_column)                                    \
    LAM_STORE_SUMS(1, matrix, array, first, stride, by_column)

#define lam_store_packed_sums(matrix, array, first, stride, by_column)                             \
    LAM_STORE_SUMS(4, matrix, array, first, stride, by_column)

lam_sums lam_sums_of(float value)
{
    lam_sums sums;
    [[unroll]] for (uint i = 0; i < sums.length(); i++)
        sums[i] = value;
    return sums;
}

lam_sums lam_multiply_add(lam_left left, lam_right right, lam_sums sums)
{
    LAM_EACH_PIECE(LAM_DOWN * LAM_ACROSS) {
        lam_sums_piece piece = lam_piece_of(sums, lam_i);
        [[unroll]] for (uint k = 0; k < LAM_DEEP; k++)
            piece = LAM_MULTIPLY_ADD(left.pieces[lam_i / LAM_ACROSS * LAM_DEEP + k],
                                     right.pieces[k * LAM_ACROSS + lam_i % LAM_ACROSS], piece);
        lam_set_piece(sums, lam_i, piece);
    }
    return sums;
}
