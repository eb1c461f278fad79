import random
import string

import pytest

from crawlrank.web.masking import without_secrets
from tests.bounded import run_bounded
from tests.servers import page, redirect

JWT = "eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiJhbm4ifQ.made-up_signature"
HEX = "9f86d081884c7d659a2feaa0c55ad015a3bf4f1b"
UUID = "550e8400-e29b-41d4-a716-446655440000"
RANDOM = "Zk3pQ9xLm2Vb7TnR4sWd"


@pytest.mark.parametrize(
    ("url", "token"),
    [
        ("/reset/MQ/{}/", f"c3k9ab-{HEX[:32]}"),
        ("/account/verify-email/{}", "a1b2c3d4e5"),
        ("/invite/{}/accept", "supersecret123"),
        ("/unsubscribe/{}", UUID),
        ("/src/password-reset/{}", HEX),
        ("/a/{}/b", JWT),
        ("/go?to=%2Fa%2F{}", JWT),
        ("/go?to=%252Fconfirm%252F{}", UUID),
        ("https://hooks.chat.test/services/T01/B02/{}", "X" * 24),
        ("/bot123:{}/send", RANDOM),
        ("/d/{}.pdf", RANDOM),
        ("/d/{}", HEX),
        ("/notes/our-plans-for-spring-{}", HEX[:32]),
        ("/a;ticket={}/b", RANDOM),
        ("/a;token={}", "green"),
        ("/?code={}", RANDOM),
        ("/?api_key={}", "green"),
        ("/?key={}", "abc123"),
        ("/?key=green;secret={}", "green"),
        ("Your link is {}.", HEX),
    ],
)
def test_a_token_is_masked(url, token):
    assert without_secrets(url.format(token)) == url.format("***")


@pytest.mark.parametrize(
    "url",
    [
        "/blog/2024/03/15/how-to-reset-your-password-in-windows-11",
        "/password-reset/instructions",
        "/docs/hooks/useSyncExternalStore",
        "/shop/geforce-rtx-4070-ti-12gb-gddr6x-oc-v2/dp/B08N5WRWNW",
        "/api/javax/security/auth/x500/X500PrivateCredential.html",
        "/api/java/security/spec/PKCS8EncodedKeySpec.html",
        "/de/donaudampfschifffahrtsgesellschaft",
        "/wiki/%D0%9C%D0%BE%D1%81%D0%BA%D0%B2%D0%B0_%E6%9D%B1%E4%BA%AC",
        "/download/tool-3.11.7-linux-x86_64.tar.gz",
        "/status/1234567890123456789",
        "/items/507f1f77bcf86cd799439011",
        f"/products/{UUID}",
        f"/ann/webhooks/commit/{HEX}",
        f"/ann/tool/blob/{HEX}/README.md",
        f"Commit {HEX}",
        "/?key=green",
        "see /?key=green, or /?sort_key=createdAt&session=2024&key=dark-blue#top",
    ],
)
def test_ordinary_urls_stay_readable(url):
    assert without_secrets(url) == url


@pytest.mark.parametrize("letters", [string.ascii_letters + "-_", string.ascii_lowercase, "abcdef"])
def test_random_tokens_are_masked_wherever_they_stand(letters):
    chance = random.Random(0)
    tokens = ["".join(chance.choices(letters + string.digits, k=32)) for _ in range(300)]
    assert sum(token[8:24] in without_secrets(f"/x/{token}") for token in tokens) <= 3


def test_no_part_of_the_report_shows_a_token(serve, crawl):
    folder = f"/d/{RANDOM}/"
    paths = [f"{folder}{n}" for n in range(5)]
    links = f'<a href="/reset/{HEX}">{HEX}</a><a href="http://[/{JWT}">/a/{JWT}</a>'
    routes = {path: page("/", *paths, title="") + links for path in paths}
    routes |= {"/": page(*paths, "/old", "/?key=green", title=RANDOM)}
    html = crawl(serve(routes | {"/old": redirect(f"/invite/{UUID}")})).report_html(suggest=True)
    assert not [token for token in (RANDOM, HEX, UUID, JWT) if token[:8] in html]
    assert "/d/***/1" in html and "/reset/***" in html and '/?key=green"' in html


def test_long_text_stays_within_bounds():
    code = """
        from crawlrank.web.masking import without_secrets

        for piece in ("a", "a1", "/", "/abcdefg", "%25", "eyJ", "?key=", "&a", "//a", "abc-", "25"):
            without_secrets("/reset/%" + piece * (100_000 // len(piece)))
    """
    run_bounded(code, megabytes=100, seconds=30)
