from crawlrank.cluster.partition import Part


def test_a_domain_and_a_site_each_stay_in_one_shard():
    owner = Part(0, 1000).owner
    for origins in (
        ("http://a.co.uk", "https://www.a.co.uk:8443", "http://x.y.a.co.uk", "http://a.co.uk."),
        ("http://github.io", "https://www.github.io"),
        ("http://[::1]:1", "http://[::1]:2"),
    ):
        assert len(set(map(owner, origins))) == 1
    assert len({owner(f"http://{name}.co.uk") for name in "abcdef"}) > 3
