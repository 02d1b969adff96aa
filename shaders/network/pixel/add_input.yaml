name: add_input
constants:
  SOURCE_HEIGHT: 1
  SOURCE_WIDTH: 1
