# What the passes of a map keep between them. None of it is saved.
#
# A pack is four features, and an octet eight features in half precision. Halves are centred and
# scaled; everything else is as the data has it.
name: map
constants:
  BLOCK_ROWS: 128 # rows that are searched, and skip patches, together
  PATCH_UNITS: 16 # units that are skipped together
  BUNDLE_PATCHES: 4 # patches that are searched together
  BUNDLE_UNITS: BUNDLE_PATCHES * PATCH_UNITS
  WIDE_BUNDLES: 2 # that a workgroup of the wide search takes at once
  NARROW_SUBGROUPS: 4 # per workgroup; they read much the same units, through one cache
  SKETCH_FEATURES: 64
  AXES: SKETCH_FEATURES - 1 # of a sketch, whose last element is the length of what they leave
  SKETCH_ROWS: 16 # per workgroup
  BLEND_PACKS: 2 # likewise
  TEAM_WORKGROUP: 128
  SUM_WORKGROUP: 64
  SMOOTH_LINE: 4 # units that one invocation smooths; even, for the sake of hex grids
  CENTRED_LINE: 16 # likewise, where they share their origin
  SCAN_DIGITS: 8 # per workgroup
  PIECE_ROWS: 32 # sorted rows that one team adds up
  SORT_LANES: 32 # one bit each in a word
  SAMPLE_BITS: 131072
  TAG_BITS: 9 # what a word has beside a float's mantissa
structs:
  MapEntry:
    fields:
      row: uint
      unit: uint
  MapLeaders:
    doc: The two nearest of some units. A rank orders as the distance does.
    fields:
      unit: uint
      second: uint
      rank: float
      second_rank: float
  MapMatch:
    fields:
      unit: uint
      second: uint
      distance: float
  MapRange:
    fields:
      first: uint
      end: uint
blocks:
  MapParams:
    kind: push_constant
    instance: params
    fields:
      count: {type: uint, doc: Rows to work on.}
      first: {type: uint, doc: The position of the first in MapOrder.}
      first_group: {type: uint, doc: Where a long pass is cut into several dispatches.}
      scale: {type: float, doc: A power of two that brings differences near 1.}
      half_scale: {type: float, doc: "The same for halves, which for the cosine have length 1."}
      reach: {type: float, doc: See slack.comp.}
      is_probing: {type: bool, doc: The probes stand in for the units.}
      is_ordered: {type: bool, doc: Rows are taken through MapOrder.}
      is_sample: {type: bool, doc: "Matches are kept by position, not by row."}
      is_pruned: {type: bool, doc: Only the patches in MapSurvivors are searched.}
      splits: {type: uint, doc: Shares into which the units are divided.}
      keeps_winners: bool
      keeps_matches: bool
      keeps_seconds: {type: bool, doc: The second nearest unit must survive too.}
      tag_range: {type: uint, doc: "2 to the TAG_BITS, hidden from the compiler."}
      row_step: {type: uint, doc: Takes every so-manieth row.}
      is_random: {type: bool, doc: Blends rows by random signs.}
      least_square: {type: float, doc: An axis that is left shorter than this is dropped.}
      digit_shift: uint
      spans: uint
      span_rows: uint
      teams: {type: uint, doc: That share the sums of one unit.}
      adds: {type: bool, doc: Adds to what the output holds.}
      is_separable: bool
      radius_columns: uint
      radius_rows: uint
      first_tap_row: uint
      tap_rows: uint
      step: {type: uint, doc: The row to measure; the one before it is learned from.}
      rate: float
  MapRows:
    binding: 0
    instance: rows
    fields:
      values: float[]
  MapRowPacks:
    doc: MapRows, where the features are a multiple of four.
    binding: 1
    instance: rows_packed
    fields:
      packs: vec4[]
  MapUnits:
    doc: The codebook as the epoch found it, each unit padded to whole packs; then the probes.
    binding: 2
    instance: units
    fields:
      packs: vec4[]
  MapCentre:
    binding: 3
    instance: centre
    fields:
      packs: vec4[]
  MapRowHalves:
    binding: 4
    instance: row_halves
    fields:
      octets: uvec4[]
  MapUnitHalves:
    binding: 5
    instance: unit_halves
    fields:
      octets: uvec4[]
  MapUnitTiles:
    doc: MapUnitHalves and their biases, as the matrix units hold them; see unit_tiles.glsl.
    binding: 28
    instance: unit_tiles
    fields:
      parts: uvec4[]
  MapRowGains:
    doc: >-
      For the cosine, what brings a scaled row to length 1. With missing values, what its squared
      distances are multiplied by. Either is 0 for a row that has nothing to measure.
    binding: 29
    instance: row_gains
    fields:
      values: float[]
  MapUnitGains:
    binding: 30
    instance: unit_gains
    fields:
      values: float[]
  MapRowNorms:
    doc: Squared lengths of the halves.
    binding: 6
    instance: row_norms
    fields:
      largest_bits: uint
      squares: float[]
  MapUnitNorms:
    binding: 7
    instance: unit_norms
    fields:
      largest_bits: uint
      squares: float[]
  MapBasis:
    doc: AXES orthonormal directions in which the rows vary most, then a zero one.
    binding: 8
    instance: basis
    fields:
      packs: vec4[]
  MapOrder:
    binding: 9
    instance: order
    fields:
      entries: MapEntry[]
  MapSorted:
    binding: 10
    instance: sorted
    fields:
      entries: MapEntry[]
  MapBounds:
    doc: The score that makes a patch worth a search. By position for the screen, by row for probes.
    binding: 11
    instance: bounds
    fields:
      scores: float[]
  MapSlacks:
    doc: For each probe, how much nearer than it one of its units may be.
    binding: 26
    instance: slacks
    fields:
      squares: float[]
  MapSurvivors:
    doc: For each block of rows, one bit per patch of units.
    binding: 12
    instance: survivors
    fields:
      words: uint[]
  MapFound:
    doc: For each split, the leaders of each position.
    binding: 13
    instance: found
    fields:
      leaders: MapLeaders[]
  MapWinners:
    binding: 14
    instance: winners
    fields:
      units: uint[]
  MapMatches:
    binding: 15
    instance: matches
    fields:
      items: MapMatch[]
  MapSampleBits:
    doc: For each row of the sample, the bit of its number modulo SAMPLE_BITS is set.
    binding: 31
    instance: sample_bits
    fields:
      words: uint[SAMPLE_BITS / 32]
  MapAudit:
    doc: The distance from each row of the sample to the winner that training gave it.
    binding: 16
    instance: audit
    fields:
      distances: float[]
  MapStatus:
    binding: 17
    instance: status
    fields:
      surviving_tiles: uint
      overflowed: {type: bool, doc: A row or a unit was too long for half precision.}
  MapDigits:
    doc: For each span of rows and then for all of them, a count per digit.
    binding: 18
    instance: digits
    fields:
      counts: uint[]
  MapRowWeights:
    binding: 27
    instance: row_weights
    fields:
      values: float[]
  MapRanges:
    doc: Where each unit's rows lie in MapOrder.
    binding: 19
    instance: ranges
    fields:
      items: MapRange[]
  MapPartials:
    doc: Residuals that are not yet final, in packs.
    binding: 20
    instance: partials
    fields:
      packs: vec4[]
  MapPartialCounts:
    doc: The weight behind each pack of MapPartials, where values are missing.
    binding: 21
    instance: partial_counts
    fields:
      packs: vec4[]
  MapPartialTotals:
    doc: The weight behind each row of MapPartials, where none are.
    binding: 22
    instance: partial_totals
    fields:
      values: float[]
  MapBandRanks:
    doc: For each position in MapOrder, each band's part of its rank.
    binding: 25
    instance: band_ranks
    fields:
      values: float[]
  MapAcross:
    doc: The neighbourhood by half steps along x; for each gap in rows if it is not separable.
    binding: 23
    instance: across
    fields:
      factors: float[]
  MapDown:
    binding: 24
    instance: down
    fields:
      factors: float[]
