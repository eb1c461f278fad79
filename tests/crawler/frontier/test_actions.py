# ruff: noqa: RUF001
import pytest

from crawlrank.config.settings import Settings
from crawlrank.crawler.extract.actions.links import acting_links
from crawlrank.crawler.extract.actions.urls import Address
from crawlrank.crawler.extract.extractor import Extractor, Response
from tests.servers import Reply, page, prose, redirect

EXTRACTOR = Extractor(Settings())
LOGIN = {"header": ["Cookie: session=1"]}


def acting(markup):
    """Whether each link of the page acts."""
    read = EXTRACTOR.read(Response("http://h/list", 200, {}), markup.encode()).document
    urls = read.targets.decode().split("\n")
    found = acting_links(urls, read.anchors.split("\n"), read.link_marks)
    addresses = enumerate(map(Address, urls))
    return [at in found or address.acts or address.has_token for at, address in addresses]


ACTING_URLS = """
/items/7/delete /items/7/delete/ /delete/7 /items/delete/7 /items/teapot/delete /items/7/delete.html
/delete_item.php?id=7 /deleteItem?id=7 /deleteitem.php?id=7 /ItemDelete.aspx?ID=7 /delete-item/7
/items/delete-7 /items/7/delete/confirm /blog/first-post/delete /docs/7/delete /blog/delete-post/7
/logout /logout.php /logout.html /users/sign_out /accounts/log-out/ /auth/signOut /dologout /Logoff
/wiki/Special:UserLogout /index.php?title=Special:UserLogout&returnto=X /wiki/Spezial:Abmelden
/?action=delete&id=7 /doku.php?do=logout /?delete=7 /?logout /?route=account/logout /?op=del&id=7
/?option=com_users&task=user.logout /?cmd=removeUser&u=ann /?tx[action]=delete /?a=archive&id=7
/?add-to-cart=7 /cart/add/7 /cart/add?product=7 /cart/clear /x?id=7&_wpnonce=ab12 /x?csrf_token=a
/posts/7/like /posts/7/archive /users/ann/follow /users/ann/block /users/7/ban /like.php?post=7
/messages/7/mark-as-read /notifications/mark-all-read /vote?id=7&how=up /unsubscribe/a1b2c3d4e5
/orders/7/cancel /todos/7/toggle /password/reset /delete-account /items/7:delete /x;action=delete
/index.php?title=Tea&action=watch /?action=markpatrolled&rcid=7 /?q=node/7/delete /?type=logout
/eintrag/7/l%C3%B6schen /eintrag/7/loeschen /konto-loeschen /abmelden /deconnexion /cerrar-sesion
/товары/7/удалить /выход /商品/7/删除 /項目/7/削除 /글/7/삭제 /عنصر/7/حذف /urun/7/sil /wyloguj
/files/delete/report.pdf /admin/news/delete/3.html /admin/articles/delete /j_spring_security_logout
/jobs/4/requeue /db/truncate?table=users /keys/4/rotate /questions/4/accept-answer /2024/05/delete
/shifts/2024-05-01/cancel-shift /blog/7-delete
"""
PLAIN_URLS = """
/ /items/7 /items/7/edit /items/7/comments /items/7/likes /users/7/posts /users/7/followers
/items?page=2 /items/new /items/add /archive /archive/2024 /archive/2024/05 /blog/archive
/en/blog/archive /news/archive/page/2 /archive?year=2020 /watch?v=dQw4w9WgXcQ /cart /login /deleted
/docs/delete-a-branch /docs/delete-branch /docs/delete /docs/15/sql-delete.html /sql-delete.html
/docs/api/deleteItem /docs/how-to-log-out /docs/auth/logout.html /help/delete-your-account
/how-to-delete-your-account /delete-a-branch /blog/2024/05/delete-old-kernels /tag/delete
/questions/123/delete-a-branch /movies/7/star-wars /wiki/Delete_key /wiki/Vote /search?q=delete
/login?next=/logout /items?status=deleted /items?archived=1 /items?pageToken=a1b2c3 /publisher/7
/de/docs/zweig-loeschen /einen-zweig-löschen /fr/supprimer-une-branche /es/como-eliminar-una-rama
/справка/удалить-ветку /как-удалить-ветку-в-git /zh/docs/删除分支 /如何删除分支
/ブランチを削除する方法 /index.php?title=Tea&action=history /removals /voters /casa-del-mar
/docs/branches/delete /engine/containers/run /policies/refund-policy
/2021/03/04/cancel-culture/ /hc/articles/360001-Delete-your-account /meetings/4/follow-up
/docs/admin/delete-user /docs/delete/figure.png /unsubscribe/index.html /archive/report.pdf
/2024/05/05/
"""


@pytest.mark.parametrize(("urls", "acts"), [(ACTING_URLS, True), (PLAIN_URLS, False)], ids=bool)
def test_what_a_url_says(urls, acts):
    assert [url for url in urls.split() if acting(f"<a href='{url}'>link</a>") != [acts]] == []


ACTING_ANCHORS = """
Delete|DELETE|Delete this item|Remove item 7|Log out|Log me out|Sign Out (ann)|Unsubscribe|Approve
Delete “Blue teapot”|Log out Ann Smith|Clear all|Mark as solution
Add to cart|Mark all as read|Cancel order|Archive|Like (12)|Löschen|Eintrag löschen|Se déconnecter
Cerrar sesión|Usuń|Törlés|Poista|Ta bort|Удалить запись|Видалити|ΔΙΑΓΡΑΦΗ|Çıkış yap|SİL|Xóa|Hapus
删除|删除此项目|この項目を削除する|ログアウト|삭제|حذف|מחק|हटाएं|ลบ|🗑️|✖|[x]|🗑 Delete
<img src=a.png alt=Delete>|<img src=/icons/trash.png>|<i class='fa fa-trash-alt'></i>
<i class='bi bi-trash3'></i>|<i class='fa fa-sign-out'></i>
<i class=material-icons>delete_forever</i>
<svg><title>Löschen</title></svg>|<svg><use href='/s.svg#icon-trash'/></svg>
<b title=Supprimer>?</b>
"""
ACTING_ATTRIBUTES = """
data-method=delete|data-method=POST|data-turbo-method=put|data-confirm='Sure?'|hx-delete=/x
hx-post=/x|data-turbo-confirm=x|onclick='return confirm("?")'|onclick='return confirmDelete()'
data-sweet-confirm|title=a=b wire:confirm.prompt=x
class='btn btn-danger'|class=deleteButton|id=logout-link|title=Delete|aria-label='Eintrag löschen'
"""


def cases(table):
    return table.strip().replace("\n", "|").split("|")


@pytest.mark.parametrize("url", ["/x/7", "/items/7/q", "/i.php?k=3&id=7"])
def test_what_an_anchor_or_the_markup_says(url):
    links = [f"<a href='{url}'>{anchor}</a>" for anchor in cases(ACTING_ANCHORS)]
    links += [f"<a href='{url}' {attribute}>Go</a>" for attribute in cases(ACTING_ATTRIBUTES)]
    assert [link for link in links if acting(link) != [True]] == []


def test_a_label_may_hold_the_title_of_its_object():
    assert acting("<a href=/items/7/q aria-label='Delete Tea with a Twist'></a>") == [True]


@pytest.mark.parametrize(
    "link",
    [
        "<a href=/docs/delete-a-branch>Delete a branch</a>",
        "<a href=/docs/delete-a-branch><i class=icon-trash></i> Delete a branch</a>",
        "<a href=/docs/delete-branch>Delete branch</a>",
        "<a href=/hilfe/konto-loeschen>Konto löschen</a>",
        "<a href=/docs/42>Supprimer une branche</a>",
        "<a href=/ja/docs/delete-a-branch>ブランチを削除する</a>",
        "<a href=/ru/docs/udalit-vetku>Удалить ветку</a>",
        "<a href=/docs/15/sql-delete.html title=DELETE>Next</a>",
        "<a href=/sql-delete.html>DELETE</a>",
        "<a href=/sql-delete.html title=DELETE>DELETE</a>",
        "<a href=/issues/7>Remove the deprecated parser</a>",
        "<a href=/?p=7>How to log out</a>",
        "<a href=/confirm-tea title='a confirm'>Tea</a>",
        "<a href=/x/7>Delete a branch</a>",
        "<a href=/movies/7>Star Wars</a>",
        "<a href=/archive>Archive</a>",
        "<a href=/search?q=delete>delete</a>",
        "<a href=/items/8 class=text-danger>Overdue invoice</a>",
        "<a href=/alerts class='btn btn-danger'>Alerts</a>",
        "<a href=/2021/03/04/cancel-culture/>Cancel culture</a>",
        "<a href=/hc/articles/360001-Delete-your-account>Delete your account</a>",
        "<a href=/items>Cancel</a>",
        "<a href=/items/7>Cancel</a>",
        "<a href=/ onclick=logout()>Log out</a>",
        "<a href=/x/7 data-method=get class='btn dropdown-toggle'>Teapot</a>",
        "<a href=/x/7><img src=/how-to-delete-a-branch.jpg></a>",
        "<a href=/items/7>Show</a><a href=/items/7 data-method=delete data-confirm=?>Destroy</a>",
        "<a href=/posts/tea>Tea</a><a href=/posts/tea data-method=delete>Destroy</a>",
    ],
)
def test_links_that_only_look_as_if_they_act(link):
    assert acting(link) == [False]


@pytest.mark.parametrize(
    ("href", "anchor", "acts"),
    [
        ("/items/{}/qhuxa", "Qhuxa", True),
        ("/items/{}/zap/", "<img src=a.png>", True),
        ("/items/tea{}pot/zap", "Zap", True),
        ("/items/zap/{}", "Zap", True),
        ("/zap.php?id={}", "Zap", True),
        ("/items?id={}&do=zap", "Zap", True),
        ("/items?do=zap&id={}", "Zap", True),
        ("/items/{}/edit", "Edit", False),
        ("/items/{}/edit", "Hlela", False),
        ("/items/{}/comments", "{} comments", False),
        ("/items/{}/bewertungen", "Bewertungen", False),
        ("/users/{}/posts", "Posts", False),
        ("/items/{}/milestones", "Milestones", False),
        ("/stories/{}", "Read more", False),
        ("/izindaba/1{}", "Funda kabanzi", False),
        ("/list?page={}", "{}", False),
        ("/list/{}", "{}", False),
        ("/docs/v{}/install", "Install", False),
    ],
)
def test_a_control_in_each_row(href, anchor, acts):
    row = f"<li><a href=/items/{{}}>{{name}}</a> <a href='{href}'>{anchor}</a>"
    rows = (row.replace("{}", str(n)).format(name=prose(n, 2)) for n in (1, 2, 3))
    assert acting("".join(rows)) == [False, acts] * 3


def shop(serve, links, **routes):
    return serve({"/": f"{prose(0)} {links}", "*": lambda _: page(), **routes})


def test_a_crawl_with_a_login_requests_nothing_that_acts(serve, crawl):
    head = "<link rel=canonical href=/c/7/delete><link rel=alternate hreflang=de href=/abmelden>"
    site = shop(
        serve,
        "<a href=/items/7/delete>Delete</a> <a href=/q/7>Удалить</a> <a href=/bye>Log out</a>"
        "<a href=/r/7 data-confirm=?>Go</a> <iframe src=/logout></iframe> <a href=/moved>a</a>"
        "<a href=/later>b</a> <a href=/docs/delete-a-branch>Delete a branch</a>"
        "<a href=# data-method=delete>Delete</a>",
        **{
            "/moved": redirect("/signout"),
            "/later": page(head=f"{head}<meta http-equiv=refresh content='900;url=/logoff'>"),
            "/robots.txt": lambda _: f"Sitemap: {site.url}sitemap.xml\nSitemap: {site.url}log-out",
            "/sitemap.xml": lambda _: Reply(
                f"<urlset><url><loc>{site.url}s/7/remove</loc></url></urlset>", type="text/xml"
            ),
        },
    )
    pages = ["/", "/docs/delete-a-branch", "/later", "/moved"]
    db = crawl(site, **LOGIN)
    assert sorted(site.paths) == pages
    assert db.rows("SELECT count(*), state FROM pages WHERE cause = 'action'") == [(10, "skipped")]
    crawl(site, refresh=True, **LOGIN)
    assert sorted(set(site.paths[4:])) == pages
    site.requests.clear()
    crawl(site, site.url + "logout", allow_action=["/q/*"], **LOGIN)
    assert sorted(site.paths) == ["/logout", "/q/7"]


@pytest.mark.parametrize("first", [{"max_pages": 1}, {}])
def test_a_login_that_comes_later(serve, crawl, first):
    site = shop(serve, "<a href=/q/7>Löschen</a><a href=/r/7 hx-post=/r>Go</a><a href=/a>a</a>")
    crawl(site, **first)
    assert len(site.paths) == (1 if first else 4)
    site.requests.clear()
    crawl(site, refresh=not first, auth="ann:secret")
    assert set(site.paths) == {"/", "/a"}


def test_marks_change_nothing_that_is_stored(serve, crawl):
    site = shop(serve, "<a href=/a class=btn-danger data-confirm=? data-method=post>a</a>")
    db = crawl(site, header=["Accept-Language: de"])
    assert (db.fetched(), db.rows("SELECT flags FROM edges")) == ({"/", "/a"}, [(3,)])
    site.routes |= {"/": f"{prose(0)} <a href=/a>a</a>", "/a": Reply(status=304)}
    assert not crawl(site, refresh=True).summary.changes.get("changed")


def test_checking_a_link_outside_the_scope(serve, crawl):
    site = serve({"/app/": page("/logout", "/about"), "*": lambda _: page()})
    crawl(site.url + "app/", scope="path", check_external=True, **LOGIN)
    assert site.paths == ["/app/", "/about"]


@pytest.mark.parametrize("order", [1, -1])
def test_a_record_is_read_if_any_link_to_it_is_plain(serve, crawl, order):
    destroy = "<a href=/items/{} data-method=delete>Destroy</a>".format
    first, second = ("<a href=/items/1>Teapot</a>", destroy(1) + destroy(2))[::order]
    chain = {"/a": page("/b"), "/b": prose(1) + second}
    site = shop(serve, f"{first}<a href=/a>a</a>", **chain)
    assert crawl(site, **LOGIN).fetched() == {"/", "/a", "/b", "/items/1"}


def test_a_control_beside_an_edit_link():
    row = "<a href=/items/{0}/edit>Edit</a><a href=/qhuxa/{0}>Qhuxa</a>".format
    assert acting(row(1) + row(2)) == [False, True] * 2


def test_a_refresh_takes_marks_from_a_page_that_is_otherwise_unchanged(serve, crawl):
    site = shop(serve, "<a href=/r/7>Go</a>")
    crawl(site)
    site.routes["/"] = site.routes["/"].replace("<a ", "<a data-confirm=? ")
    site.requests.clear()
    crawl(site, refresh=True, per_host=1, **LOGIN)
    assert site.paths == ["/"]
