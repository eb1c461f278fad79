from crawlrank.cli.main import main

main()
