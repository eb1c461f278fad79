"""URLs, politeness, fetching, extraction and the engine that joins them."""
