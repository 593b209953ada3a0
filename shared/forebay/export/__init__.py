"""The layout of exports, which the API writes and the parser reads back."""
