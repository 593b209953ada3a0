"""A stored graph as RDF, with its metadata."""
