"""Three shards on two real Ray nodes, which share no disk. `make test-cluster` runs these."""

import os
import signal
import subprocess
import sys
import threading
from pathlib import Path
from types import SimpleNamespace

import pytest

import crawlrank
from tests.cluster import network
from tests.cluster.network import ADDRESS, HEAD, SECOND, actors, wait_until
from tests.cluster.web import TimedSite, assert_same_crawl, interlink, rows
from tests.conftest import COMMAND
from tests.servers import page
from tests.walls import Wall, break_and_mend

if not network.is_isolated():
    why = network.what_is_missing() or "they take minutes, so `make test-cluster` runs them"
    pytest.skip(f"the tests on Ray are skipped: {why}", allow_module_level=True)

DELAY = 0.4
PASSWORD = "open-sesame"


@pytest.fixture(scope="module")
def web(tmp_path_factory):
    """Fifty hosts, and a crawl of them on one machine."""
    sites = [TimedSite(network.host_address(number)) for number in range(50)]
    interlink(sites, pages=24)
    seeds, reference = [site.url for site in sites], tmp_path_factory.mktemp("web") / "one.db"
    crawlrank.crawl(reference, seeds, delay=0)
    yield SimpleNamespace(sites=sites, seeds=seeds, reference=reference)
    for site in sites:
        site.stop()


@pytest.fixture(autouse=True)
def _no_requests_yet(web):
    for site in web.sites:
        site.forget_requests()


@pytest.fixture(scope="module")
def second(tmp_path_factory):
    with network.two_nodes(tmp_path_factory.mktemp("nodes")) as node:
        yield node


@pytest.fixture
def crawl_command(web, second):
    options = ["--ray", ADDRESS, "--shards", 3, "--shard-dir", second.folder, "--delay", DELAY]
    return ["crawl", "many.db", *web.seeds, *options]


def run(*arguments, code=0, **options):
    command = [*COMMAND, *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True, timeout=300, **options)
    assert (done.returncode, done.stdout) == (code, ""), done.stderr
    return done.stderr


def finish(driver, code=0):
    _, messages = driver.communicate(timeout=300)
    assert driver.returncode == code, messages
    return messages


def wait_for_requests(web, driver, count):
    wait_until(lambda: driver.poll() is not None or requests(web) >= count)
    assert driver.poll() is None, driver.communicate()[1]


def requests(web):
    return sum(len(site.requests) for site in web.sites)


def fetched():
    counts = (row for row in crawlrank.open("many.db").status() if row["name"] == "fetched")
    return next((row["value"] for row in counts if row["section"] == "pages"), 0)


def assert_as_on_one_machine(web, reference=None):
    run("gather", "many.db", "all.db")
    distance = assert_same_crawl("all.db", reference or web.reference)
    gap = min(gap for site in web.sites for gap in site.gaps)
    assert gap >= DELAY
    wait_until(lambda: not actors())
    print(f"\n{requests(web)} requests at least {gap:.3f} s apart; scores within {distance:.1e}")


def test_the_gathered_crawl_equals_one_on_one_machine(web, second, crawl_command, tmp_path):
    run(*crawl_command, "--auth", f"me:{PASSWORD}")
    pages = [site.origin + path for site in web.sites for path in site.paths if "." not in path]
    assert len(pages) < 1.03 * len(set(pages))  # broken links in a row are checked as a wall
    assert all("Authorization" in r.headers for site in web.sites for r in site.requests)
    nodes = dict(rows("many.db", "SELECT file, node FROM shards"))
    assert set(nodes.values()) == {HEAD, SECOND}
    for file, node in nodes.items():
        assert Path(file).exists() == (node == HEAD)
        assert (second.disk / Path(file).name).exists() == (node == SECOND)

    reference = tmp_path / "one.db"
    reference.write_bytes(web.reference.read_bytes())
    for db in (reference, "many.db"):
        run("topic", "add", db, "twos", web.seeds[7], "--match", "/p2*")
    run("rank", reference)
    run("rank", "many.db", "--ray", ADDRESS)
    assert_as_on_one_machine(web, reference)
    assert rows("all.db", "SELECT count(*) FROM topic_scores") > [(500,)]
    assert crawlrank.open("many.db").top(50) == crawlrank.open("all.db").top(50)

    places = [os.environ["RAY_TMPDIR"], second.folder.parent, tmp_path]
    secrets = ["-e", PASSWORD, "-e", web.sites[0].requests[0].headers["Authorization"][6:]]
    found = subprocess.run(["grep", "-rlsF", *secrets, *places], capture_output=True)
    assert not found.stdout


def test_a_killed_actor_is_restarted_and_its_workers_end(web, crawl_command, spawn):
    driver = spawn(*crawl_command)
    wait_for_requests(web, driver, 400)
    victim = actors()[0]
    workers = victim.children(recursive=True)
    victim.kill()
    assert workers
    wait_until(lambda: not set(workers) & set(network.processes("python")))
    assert "was restarted" in finish(driver)
    assert_as_on_one_machine(web)


def test_a_crawl_waits_for_a_killed_node(web, second, crawl_command, spawn):
    driver = spawn(*crawl_command)
    wait_for_requests(web, driver, 400)
    second.kill()
    (patience := threading.Timer(180, driver.kill)).start()
    try:
        assert any("is down" in line for line in driver.stderr)
    finally:
        patience.cancel()
        second.start()
    finish(driver)
    assert_as_on_one_machine(web)


def test_a_killed_driver_leaves_no_actors_and_the_next_one_resumes(web, crawl_command, spawn):
    driver = spawn(*crawl_command)
    wait_for_requests(web, driver, 200)
    wait_until(lambda: fetched() > 0)
    driver.kill()
    wait_until(lambda: not actors())
    assert rows("many.db", "SELECT kind, outcome FROM runs") == [("crawl", None)]
    run(*crawl_command)
    assert_as_on_one_machine(web)


def test_budgets_and_ctrl_c_cover_the_cluster(web, crawl_command, spawn):
    run(*crawl_command, "--max-pages", 100, "--no-rank")
    assert fetched() == 100
    driver = spawn("crawl", "many.db")
    wait_for_requests(web, driver, requests(web) + 150)
    driver.send_signal(signal.SIGINT)
    assert "interrupted" in finish(driver, 130)
    run("crawl", "many.db")
    outcomes = rows("many.db", "SELECT outcome FROM runs WHERE kind = 'crawl'")
    assert outcomes == [("page budget",), ("interrupted",), ("done",)]
    assert_as_on_one_machine(web)


def test_a_wrong_token_or_address_is_an_error_that_leaves_no_file(crawl_command):
    wrong = os.environ | {"RAY_AUTH_TOKEN": "0" * 64}
    assert "token" in run(*crawl_command, code=1, env=wrong).splitlines()[-1]
    assert "connection refused" in run(*crawl_command, "--ray", f"{HEAD}:9", code=1)
    assert not list(Path().iterdir())


def test_a_local_cluster_ends_with_its_program(web):
    before = network.processes("raylet/raylet")
    program = f"""if True:
        import crawlrank
        crawlrank.crawl("many.db", {web.seeds}, ray="local", shards=2, delay=0)
        assert crawlrank.open("many.db").gather("all.db").top()"""
    subprocess.run([sys.executable, "-c", program], check=True, timeout=400)
    assert_same_crawl("all.db", web.reference)
    assert rows("many.db", "SELECT DISTINCT node FROM shards") == [("127.0.0.1",)]
    wait_until(lambda: network.processes("raylet/raylet") == before)


@pytest.mark.parametrize("seed", range(200, 204))
def test_after_a_wall_one_more_run_gives_the_unbroken_crawl(second, serve, seed):
    wall = Wall({})
    walled = serve({"*": wall}, address=network.host_address(0))
    other = serve({"/": page(walled.url + "docs/5")}, address=network.host_address(1))
    placement = {"ray": ADDRESS, "shards": 2, "shard_dir": second.folder}
    break_and_mend(wall, seed, [walled.url, other.url], **placement)
    run("gather", "site.db", "all.db")
    assert_same_crawl("all.db", "whole.db")
