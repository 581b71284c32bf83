"""The fixed limits of one run of code. Time, memory and the reply's length are settings."""

MAX_FILES = 100
MAX_IMAGES = 6
# Clients refuse an image of over a megabyte in base64, and models scale down one with a longer side.
MAX_IMAGE_BYTES = 700_000
MAX_IMAGE_SIDE = 1568
# How deeply a result may nest. JSON libraries give up not far beyond.
MAX_DEPTH = 40
MAX_CUTS_LISTED = 5
