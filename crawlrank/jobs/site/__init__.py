"""What the jobs for a site's owner share: the ranked site, and what the crawl can vouch for."""
