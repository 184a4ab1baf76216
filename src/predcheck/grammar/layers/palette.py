"""The colours of all layers and figures."""

# From Okabe and Ito's palette, which readers with colour-vision deficiencies can tell apart.
BLUE = "#0072B2"
VERMILION = "#D55E00"
GREEN = "#009E73"
PURPLE = "#CC79A7"
ORANGE = "#E69F00"
SKY_BLUE = "#56B4E9"

BLACK = "#000000"
INK = "#1A1A1A"
GREY = "#666666"
LIGHT_GREY = "#999999"
FAINT = "#DDDDDD"

GROUP_COLOURS = (BLUE, VERMILION, GREEN, PURPLE, ORANGE, SKY_BLUE, BLACK, LIGHT_GREY)
"""For models and for strata that share a panel, in this order."""

DARK_BLUE = "#004A75"
"""For a line over a blue band."""

# As in the VPCs of PsN and Xpose 4.
PSN_RED = "#E00000"
PSN_BLUE = "#0000E0"
