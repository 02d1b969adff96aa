// Somoclu's sparse kernel for sparse_maps.py, which its Python package does not reach.
#include <cstdint>
#include <vector>

#include "somoclu.h"

// Rows are CSR. The weights are changed in place.
extern "C" void train_sparse(const int32_t *starts, const int32_t *indices, const float *values,
                             unsigned rows, unsigned features, unsigned side, unsigned epochs,
                             float first_sigma, float last_sigma, float *weights)
{
    std::vector<svm_node> entries;
    std::vector<svm_node *> lists;
    entries.reserve(starts[rows] + rows);
    for (unsigned row = 0; row < rows; row++) {
        lists.push_back(entries.data() + entries.size());
        for (int32_t i = starts[row]; i < starts[row + 1]; i++)
            entries.push_back({indices[i], values[i]});
        entries.push_back({-1, 0});
    }
    std::vector<int> winners(2 * rows);
    const EuclideanDistance distance(features);
    const som map = {side,          side,     features, rows,    "planar",
                     "rectangular", distance, nullptr,  weights, winners.data()};
    train(0, nullptr, lists.data(), map, rows, epochs, first_sigma, last_sigma, "exponential", 1, 1,
          "linear", SPARSE_CPU, false, true, 1, 0);
}
