# What a pass notes down while it is being debugged.
name: lam_debug
constants:
  MAX_NOTES: 512
  MAX_BLOCKS: 12
  BAD_INDEX: 1
  BAD_ROW: 2
  BAD_FEATURE: 3
  NOT_A_NUMBER: 4
  FLOATS: 0
  INTS: 1
  UINTS: 2
structs:
  lam_debug_fault:
    fields:
      item: uint
      kind: uint
      subject: {type: uint, doc: "The array's name, as an index; or the written block."}
      value: {type: int, doc: "The index, or the offset in the block."}
      limit: uint
  lam_debug_print:
    fields:
      item: uint
      line: uint
      kind: uint
      count: uint
      bits: uint[4]
  lam_debug_touch:
    doc: >-
      Who used one word. Each pair is the greatest value so far and the greatest complement, so that
      zeros stand for none. Items count from 1 here.
    fields:
      writers: uint[2]
      readers: uint[2]
      values: uint[2]
  lam_debug_block:
    fields:
      is_traced: bool
      takes_nan: bool
      first_touch: uint
blocks:
  lam_debug_notes:
    binding: 0
    instance: lam_debug
    fields:
      blocks: {type: "lam_debug_block[MAX_BLOCKS]", doc: Those that the pass writes.}
      fault_count: uint
      print_count: uint
      faults: lam_debug_fault[MAX_NOTES]
      prints: lam_debug_print[MAX_NOTES]
      touches: lam_debug_touch[]
