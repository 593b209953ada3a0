"""Series and grids as the console shows them: listed, thinned and traced to their lines."""
