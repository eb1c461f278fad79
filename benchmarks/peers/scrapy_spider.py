"""Scrapy, tuned for speed: `python -m benchmarks.peers.scrapy_spider SEED OUTPUT.jsonl`."""

import sys
from urllib.parse import urljoin

import scrapy
from scrapy.crawler import CrawlerProcess


class SiteSpider(scrapy.Spider):
    name = "site"

    async def start(self):
        self.prefix = urljoin(self.seed, "/")
        self.seen = {self.seed}
        yield scrapy.Request(self.seed, dont_filter=True)

    def parse(self, response):
        if not isinstance(response, scrapy.http.HtmlResponse):
            return
        root = response.selector.root  # lxml's own XPath spares a Selector for each href
        hrefs = {href.partition("#")[0] for href in root.xpath("//a/@href", smart_strings=False)}
        links = {urljoin(response.url, href) for href in hrefs}
        yield {"url": response.url, "title": root.findtext(".//title"), "links": list(links)}
        new = links - self.seen
        self.seen |= new
        for link in new:
            if link.startswith(self.prefix):
                yield scrapy.Request(link, dont_filter=True)


if __name__ == "__main__":
    seed, output = sys.argv[1:]
    process = CrawlerProcess(
        {
            "CONCURRENT_REQUESTS": 32,
            "CONCURRENT_REQUESTS_PER_DOMAIN": 32,
            "DOWNLOAD_DELAY": 0,
            "COOKIES_ENABLED": False,
            "REFERER_ENABLED": False,
            "TELNETCONSOLE_ENABLED": False,
            "LOG_LEVEL": "ERROR",
            "FEEDS": {output: {"format": "jsonlines"}},
        }
    )
    process.crawl(SiteSpider, seed=seed)
    process.start()
