"""What each host allows and asks for: politeness, robots.txt, sitemaps and retries."""
