"""Writing systems in which a word need not have a space on either side."""

UNSPACED = (
    "\u0e00-\u0fff"  # Thai, Lao, Tibetan
    "\u1000-\u109f\u1780-\u17ff"  # Myanmar, Khmer
    "\u1100-\u11ff\ua960-\ua97f\uac00-\ud7ff"  # Korean, whose particles join the word before them
    "\u1950-\u19ff\u1a20-\u1aaf\u1b00-\u1b7f\ua980-\uaadf"  # Tai scripts, Balinese, Javanese
    "\u2e80-\ua4cf\uf900-\ufaff\U00020000-\U0003ffff"  # Chinese, Japanese, Yi
    "\ufe10-\ufe1f\ufe30-\ufe6f\uff00-\uffef"  # their full-width, half-width and vertical forms
)
"""The inside of a regular expression's character class."""
