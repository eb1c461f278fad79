"""What the jobs and the listings read. Nothing here writes."""
