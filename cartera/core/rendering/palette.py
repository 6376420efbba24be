"""The colours and the type of every picture."""

FONTS = ("Helvetica", "Arial", "DejaVu Sans", "sans-serif")
INK = "#1f2933"
MUTED = "#616e7c"
RULE = "#b8c2cc"
GRID = "#e9edf1"
#: For the series of a chart, in order.
SERIES = ("#2b6a99", "#d9822b", "#3d9a78", "#b0475b", "#7a68ae", "#8a6f4d", "#56a9cf", "#7b8794")
#: From the safest to the riskiest, in a blue and a red that colour-blind readers tell apart.
RISK = ((214, 231, 244), (250, 246, 238), (238, 168, 150))
