"""Settings, the wiring of all parts, and the one HTTP app."""
