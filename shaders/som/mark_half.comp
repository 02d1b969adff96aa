/* The direct marking in half precision. */
#define STAGES_HALVES
#include "som/mark_direct.comp"
