"""Getting one response: HTTP, DNS, the address guard, proxies, credentials and cookies."""
