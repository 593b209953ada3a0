"""The validation levels."""

from typing import Final

NONE_LEVEL: Final = "none"
BASIC_LEVEL: Final = "basic"
ENHANCED_LEVEL: Final = "enhanced"
