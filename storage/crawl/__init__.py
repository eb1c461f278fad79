"""What a crawl writes, a batch at a time, and reads again when it resumes."""
