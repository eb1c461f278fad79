"""The processes that fetch and extract, and the limits that they run under."""
