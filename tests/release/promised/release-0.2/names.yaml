# What scripts and shaders rely on since release 0.2.0. A later release may add to these, and takes
# none away. Commands run in a copy of models/.

flags:
  lamina train: [debug]
  lamina apply: [join, debug]
  lamina eval: [debug]
  lamina cluster: [out, force, clusters, clustering, reread, device, memory, json, quiet]
  lamina sweep: [out, set, force, vary, seeds, device, memory, json, quiet]
  lamina plot: [set, format]
  lamina-view: [debug]
  layoutgen generate:
    [hlsl, slang, wgsl, metal, cuda, typescript, include, types, named-padding, depfile]
  layoutgen explain: [include]
  layoutgen dump: [include]
  layoutgen schema: []

# Of each command's output under --json, at any depth.
keys:
  eval classes.safetensors visits.csv --device cpu: [accuracy]
  eval number.safetensors visits.csv --device cpu: [r2, rmse]
  eval cells.safetensors new.fcs --device cpu: [cluster_counts, file, rows]
  cluster columns.safetensors --clusters auto:
    [method, is_estimate, rows, scores, score, clusters, cluster, share, units, profile, column,
     value, mean, overall, difference]
  sweep visits.csv --vary layers.0.clusters=2,3 --seeds 2 --device cpu:
    [settings, runs, seed, agreement, least_agreement]
  data visits.csv --set data.row_weights=patients: [weight, other_columns, use, detail]
  inspect columns.safetensors: [columns, column, kind, first, count, values]
  inspect maps.safetensors: [stages, learns, frozen]
  inspect sheet.safetensors:
    [selectivity, stability, pinwheels, hypercolumns, pinwheel_density, activity, threshold]

# A run that writes each of the new tables, and some of their columns.
run: >-
  train visits.csv -o run --device cpu --set layers.0.size=[3,2] --set layers.0.clusters=2
  --set data.columns=[x,y] --set data.categories=[smoker]
files:
  cluster_profiles.csv: [cluster, rows, share, column, value, mean, overall, difference]
  cluster_counts.csv: [file, cluster_0, cluster_1]
  cluster_shares.csv: [file, cluster_0, cluster_1]
  cluster_medians.csv: [cluster, rows, x, y, smoker]
  codebook.csv: [unit, row, col, x, y, smoker]
  umatrix_full.csv: []
  umatrix_full.png: []
  cluster_profiles.png: []
  cluster_scores.png: []
  dendrogram.png: []
  spanning_tree.png: []
  report.html: []

# In each language's output for schemas/scene.yaml. The first list holds for all of them.
generated:
  all: [COMMON_MAX_LIGHTS, Kind_spot, Mask_fog, Level_high, Light, Scene, Scene_SET, Scene_BINDING]
  c: [Kind, Scene_SIZE, Probes_SIZE, lg_float_stride16, Draw, Blit]
  glsl: [coherent, USE_Draw, USE_Blit]
  rust: [Kind, COMMON_MAX_LIGHTS_U32, COMMON_MAX_LIGHTS_I32]
  numpy: [Probes_dtype]
  wgsl:
    [Kind, scene, probes, particles, camera, target_, value, Light_get_turn, Light_set_turn,
     Scene_get_turn, Probes_get_age, Probes_set_age, Camera_get_eye, Draw]
  hlsl: &hlsl
    [Kind, scene, probes, particles, camera, draw, value, get_turn, set_turn, get_eye,
     Probes_get_items, Probes_set_items, Probes_offset_of_items, Probes_get_age, USE_Draw]
  slang: *hlsl
  metal: [Kind, value, packed_float3, Light_get_turn, Scene_get_turn, Scene_SIZE, Probes_SIZE]
  cuda: [Kind, value, float3, Scene_SIZE, Probes_SIZE]
  typescript: [buffer, byteOffset, byteLength, at, set, length, create, Scene_SIZE, Probes_SIZE]

# The offsets of each block's fields, by the rules of its layout.
offsets:
  scene.yaml:
    Scene: [0, 4, 16, 64, 96]
    Probes: [0, 4, 16]
    Camera: [0, 4, 16, 32]
  list.yaml:
    Node: [0, 8]
    Store: [0, 4, 16, 24]
    Frame: [0, 4, 16, 48]
