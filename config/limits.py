"""Fixed limits, each above what real sites need. docs/limits.md lists them."""

URL_LENGTH = 8192
LINKS_PER_PAGE = 200_000
ANCHOR_BYTES = 300
METADATA_LENGTH = 2000
REDIRECTS = 20
ROBOTS_REDIRECTS = 10
ROBOTS_BYTES = 512 * 1024
ROBOTS_SECONDS = 24 * 3600
SITEMAP_BYTES = 64 * 1024 * 1024
SITEMAP_NESTING = 5
SITEMAPS_PER_SITE = 100_000
LONGEST_WAIT = 300.0
PARSE_SECONDS = 2.0
PARSE_SECONDS_PER_MB = 1.0
PARSE_BYTES, PARSE_BYTES_PER_BYTE = 64_000_000, 45  # of memory, for the tree of a page
REPAIRED_BYTES, REPAIR_GROWTH = 1_000_000, 6  # of that tree as markup; `"` becomes `&quot;`
LINK_BYTES_PER_PAGE = 40_000_000  # its base URL, once for each link
WARC_HEADER_BYTES = 4_000_000  # of one record, with those of its response
IMPORTED_PAGE_CHARACTERS, IMPORTED_PAGE_VALUES = 32_000_000, 1_000_000  # in a line of JSON

SOLVER_ERROR = 2e-9  # the most by which two rankings of one graph differ
