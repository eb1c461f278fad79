// spider-rs, which only collects URLs: node spider.js SEED OUTPUT.txt
const { writeFileSync } = require("node:fs");
const { Website } = require("@spider-rs/spider-rs");

const [seed, output] = process.argv.slice(2);
const site = new Website(seed).withRespectRobotsTxt(false).withDelay(0).withDepth(0).build();
site.crawl().then(() => writeFileSync(output, site.getLinks().join("\n") + "\n"));
