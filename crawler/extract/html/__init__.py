"""Main text, links and metadata of an HTML page, in one compiled pass over its bytes.

Lexbor is the authority on what markup means. A page whose tags nest as they are written is read
directly, which is about four times as fast. At the first thing that a browser would repair, the
pass gives up; Lexbor then parses the page, and the same pass reads Lexbor's serialisation. The
tests check that both ways give the same result.
"""
