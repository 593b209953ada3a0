"""The register of platforms: ships, aircraft and vehicles, with their synonyms and sensors."""
