"""The register of platforms: ships, aircraft and vehicles, with their synonyms and sensors."""

# Not with the models, as `--help` needs it and must not wait for pydantic.
DETAILS = ("nationality", "identifier", "type", "trigraph", "quadgraph", "privacy")
