#!/bin/bash
# Runs the fuzzers, one after another: readers.sh BUILD [SECONDS [TARGET...]]
# BUILD was configured with clang and -DLAMINA_FUZZ=ON. Corpora and findings stay in BUILD/corpus.
set -eu
build=$1 seconds=${2:-600} root=$(dirname "$0")/../..
targets=("${@:3}")
((${#targets[@]})) || mapfile -t targets < <(basename -s .c "$root"/tests/fuzz/fuzz_*.c | cut -d_ -f2)

/usr/bin/python3 "$root/tests/data/samples.py" "$build/corpus"
mkdir -p "$build"/corpus/{arrow,model,schema}
cp "$root"/configs/layouts/*.yaml "$build/corpus/schema"
cp "$root/layoutgen/example/lights/scene.yaml" "$build/corpus/schema/with_include.yaml"
find "$root/tests/release" -name '*.safetensors' | while read -r model; do
    cp "$model" "$build/corpus/model/$(cksum <"$model" | cut -d' ' -f1)"
done
# A valid sparse file or picture can be small and yet need much memory: that must fail cleanly.
export ASAN_OPTIONS=allocator_may_return_null=1:max_allocation_size_mb=128 OMP_NUM_THREADS=1
for target in "${targets[@]}"; do
    # Inputs grow to 4096 bytes, or to the size of the largest seed.
    "$build/tests/fuzz_$target" -max_total_time="$seconds" -print_final_stats=1 \
        -artifact_prefix="$build/corpus/$target-" "$build/corpus/$target"
done
