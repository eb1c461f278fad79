"""From the bytes of a response to a Document. No I/O happens here."""
