/* The direct search in half precision. */
#define STAGES_HALVES
#include "som/search_direct.comp"
