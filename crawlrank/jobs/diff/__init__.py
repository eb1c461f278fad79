"""`diff`: what has changed between two crawls."""
