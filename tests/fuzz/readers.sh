#!/bin/bash
# Fuzzes the data readers: readers.sh BUILD [SECONDS [TARGET...]]
# BUILD was configured with clang and -DLAMINA_FUZZ=ON. Corpora and findings stay in BUILD/corpus.
set -eu
build=$1 seconds=${2:-600}
targets=("${@:3}")
((${#targets[@]})) || targets=(csv date npy idx fcs spillover esom arff sompak libsvm mtx npz picture)

/usr/bin/python3 "$(dirname "$0")/../data/samples.py" "$build/corpus"
# A valid sparse file or picture can be small and yet need much memory: that must fail cleanly.
export ASAN_OPTIONS=allocator_may_return_null=1:max_allocation_size_mb=128 OMP_NUM_THREADS=1
for target in "${targets[@]}"; do
    "$build/tests/fuzz_$target" -max_total_time="$seconds" -max_len=4096 -print_final_stats=1 \
        -artifact_prefix="$build/corpus/$target-" "$build/corpus/$target"
done
