"""What tags, attributes and their values mean."""

# The break that an element makes in the text, in the lowest two bits of its traits
SPACE, LINE, PARAGRAPH = 1, 2, 3
BREAK = 3

# Traits that an element passes on to all that it holds
(
    INVISIBLE,  # never text
    INERT,  # neither text nor links
    BOILERPLATE,  # navigation and the like
    MAIN,
    ARTICLE,
    PREFORMATTED,
    HEAD,
    NOSCRIPT,
    FOREIGN,
    P,
    ITEM,
    ANCHOR,
    FORM,
    BUTTON,
    SELECT,
) = (1 << bit for bit in range(2, 17))
INHERITED = (1 << 17) - 4

# Traits of the element alone: for its content
(
    BANNER,  # boilerplate, except in an article or the main content
    HEURISTIC,  # marks a BOILERPLATE or BANNER that is dropped if it would leave no text
    CONTENT,  # not boilerplate, whatever else it says
    SELECTED,  # by --content-selector
    LINK,
    FRAME,
    IMAGE,
    H1,
    NOFOLLOW,
    PASSWORD,
    METADATA,
    WANTED,  # metadata of a kind that is read
    TITLE,
    ROOT,
) = (1 << bit for bit in range(17, 31))

# ... and for its place in the tree
(
    VOID,
    RAW,  # holds text up to its end tag, whatever that looks like
    SCRIPT,
    SELF_CLOSED,
    BODY,
    BLOCK,  # ends an open paragraph
    OPTIONAL_END,
    SCOPE,  # hides an open paragraph from what it holds
    LIST,  # the same for an open item
    LIST_ITEM,
    HEADING,
    OPTION,
    TABULAR,  # holds nothing but the parts of a table
    COLUMN,
    HEAD_CHILD,  # may stand in the head
    NOSCRIPT_CHILD,  # may stand in a noscript there
    SVG_ELEMENT,  # may stand in an svg
    OWN_RULES,  # has parsing rules of its own
) = (1 << bit for bit in range(31, 49))
LEVEL = 49  # the bits from here on hold its level in a table: 1 for the table, 4 for a cell
STANDARD = 1 << 60  # of a document: its doctype asks for no quirks

# The attributes that are read. The value of those from ROLE on is a list of words.
(
    HREF,
    SRC,
    ALT,
    ARIA_LABEL,
    TOOLTIP,
    VALUE,
    HREFLANG,
    LANG,
    METHOD,
    ONCLICK,
    ICON,
    HIDDEN,
    MARK,
    ROLE,
    CLASS,
    ID,
    REL,
    TYPE,
    NAME,
    HTTP_EQUIV,
) = range(1, 21)
# With those lists, the tables of words
TAG, ATTRIBUTE, CONTROL = 21, 22, 23

# The marks of a link, in the bits that LinkFlag leaves free. Links to one URL share theirs.
(
    CONFIRMS,  # asks before it goes on
    POSTS,  # a script sends it with another method than GET
    WARNS,  # its class, icon or label is that of a control that acts
    BUTTON_LIKE,
    PLAIN,  # neither confirms nor posts
) = (1 << bit for bit in range(3, 8))

SELECTED_MARK = "data-crawlrank-content"
_HEADINGS = "h1 h2 h3 h4 h5 h6"
_SECTIONS = "section article main header footer nav aside details fieldset hgroup menu"

WORDS = (
    (TAG, SPACE, "td th button label option select textarea img input"),
    (TAG, LINE, "br div li dt dd tr caption figcaption legend summary center"),
    (TAG, PARAGRAPH, f"p pre blockquote ul ol dl table hr address figure form {_HEADINGS}"),
    (TAG, PARAGRAPH, _SECTIONS),
    (TAG, INVISIBLE, "head svg select datalist audio video canvas rp annotation"),
    (TAG, INERT, "template"),
    (TAG, BOILERPLATE, "nav aside footer dialog search"),
    (TAG, BOILERPLATE | HEURISTIC | NOSCRIPT, "noscript"),
    (TAG, BANNER, "header"),
    (TAG, MAIN, "main"),
    (TAG, ARTICLE, "article section"),
    (TAG, PREFORMATTED, "pre listing"),
    (TAG, LINK, "a area"),
    (TAG, FRAME, "frame iframe"),
    (TAG, IMAGE, "img"),
    (TAG, H1, "h1"),
    (TAG, METADATA, "meta link"),
    (TAG, METADATA | WANTED, "base title html"),
    (TAG, TITLE, "title"),
    (TAG, ROOT | CONTENT, "html"),
    (TAG, BODY | CONTENT, "body"),
    (TAG, HEAD, "head"),
    (TAG, VOID, "area base basefont bgsound br col embed frame hr img input keygen link meta"),
    (TAG, VOID, "param source track wbr"),
    (TAG, RAW, "script style xmp iframe noembed noframes plaintext title textarea"),
    (TAG, SCRIPT, "script"),
    (TAG, BLOCK, f"p li dd dt div pre blockquote ul ol dl dir table hr form {_HEADINGS}"),
    (TAG, BLOCK, f"address center dialog figure figcaption search summary {_SECTIONS}"),
    (TAG, OPTIONAL_END, "p li dd dt option td th tr thead tbody tfoot"),
    (TAG, P, "p"),
    (TAG, SCOPE, "td th caption button object"),
    (TAG, ITEM, "li dd dt"),
    (TAG, LIST_ITEM, "li"),
    (TAG, LIST, "ul ol dl menu table"),
    (TAG, HEADING, _HEADINGS),
    (TAG, ANCHOR, "a"),
    (TAG, FORM, "form"),
    (TAG, BUTTON, "button"),
    (TAG, SELECT, "select"),
    (TAG, OPTION, "option optgroup"),
    (TAG, 1 << LEVEL, "table"),
    (TAG, 2 << LEVEL, "thead tbody tfoot caption colgroup"),
    (TAG, 3 << LEVEL, "tr col"),
    (TAG, 4 << LEVEL, "td th"),
    (TAG, TABULAR, "table thead tbody tfoot colgroup tr"),
    (TAG, COLUMN, "colgroup col"),
    (TAG, HEAD_CHILD, "title base script noscript"),
    (TAG, HEAD_CHILD | NOSCRIPT_CHILD, "meta link style"),
    (TAG, NOSCRIPT_CHILD, "img"),
    (TAG, FOREIGN | SVG_ELEMENT, "svg"),
    (TAG, SVG_ELEMENT, "g path circle ellipse rect line polyline polygon use defs symbol title"),
    (TAG, SVG_ELEMENT, "desc stop lineargradient radialgradient clippath mask text tspan"),
    (TAG, OWN_RULES, "template frameset frame plaintext xmp listing image nobr math marquee"),
    (TAG, OWN_RULES, "applet rb rp rt rtc selectedcontent"),
    (ATTRIBUTE, HREF, "href"),
    (ATTRIBUTE, SRC, "src"),
    (ATTRIBUTE, ALT, "alt"),
    (ATTRIBUTE, ARIA_LABEL, "aria-label"),
    (ATTRIBUTE, TOOLTIP, "title"),
    (ATTRIBUTE, VALUE, "content"),
    (ATTRIBUTE, HREFLANG, "hreflang"),
    (ATTRIBUTE, LANG, "lang"),
    (ATTRIBUTE, METHOD, "data-method data-turbo-method data-ajax-method data-http-method method"),
    (ATTRIBUTE, METHOD, "hx-post hx-put hx-patch hx-delete data-hx-post data-hx-put data-hx-patch"),
    (ATTRIBUTE, METHOD, "data-hx-delete up-method data-request-method data-verb formmethod"),
    (ATTRIBUTE, METHOD, "data-post data-delete data-csrf data-csrf-token data-nonce"),
    (ATTRIBUTE, ONCLICK, "onclick @click x-on:click v-on:click ng-click wire:click @click.prevent"),
    (
        ATTRIBUTE,
        ICON,
        "xlink:href data-icon data-feather data-lucide icon data-action data-toggle data-bs-toggle",
    ),
    (ATTRIBUTE, HIDDEN, "hidden"),
    (ATTRIBUTE, MARK, SELECTED_MARK),
    (ATTRIBUTE, ROLE, "role"),
    (ATTRIBUTE, CLASS, "class"),
    (ATTRIBUTE, ID, "id"),  # its words are those of CLASS
    (ATTRIBUTE, REL, "rel"),
    (ATTRIBUTE, TYPE, "type"),
    (ATTRIBUTE, NAME, "name"),
    (ATTRIBUTE, HTTP_EQUIV, "http-equiv"),
    (ROLE, MAIN, "main"),
    (ROLE, BOILERPLATE, "navigation banner contentinfo complementary search menu menubar dialog"),
    (ROLE, CONTENT, "note doc-footnote doc-endnotes"),
    (CLASS, BOILERPLATE | HEURISTIC, "breadcrumb breadcrumbs skip-link headerlink cookie-banner"),
    (CLASS, BOILERPLATE | HEURISTIC, "cookie-notice cookie-consent"),
    (CLASS, BANNER | HEURISTIC, "nav navbar navigation topnav sidenav main-nav site-nav nav-bar"),
    (CLASS, BANNER | HEURISTIC, "navheader navfooter docnav menu main-menu menubar topbar top-bar"),
    (CLASS, BANNER | HEURISTIC, "header site-header masthead banner sidebar side-bar"),
    (CLASS, BANNER | HEURISTIC, "footer site-footer page-footer"),
    (CLASS, CONTENT, "footnote footnotes footnote-list"),
    (CONTROL, CONFIRMS, "confirm confirmation areyousure yousure"),
    (CONTROL, WARNS, "delete del remove destroy destructive danger trash trashcan trashbin"),
    (CONTROL, WARNS, "deletelink submitdelete logout signout logoff poweroff unsubscribe"),
    (CONTROL, WARNS, "addto addtocart upvote downvote voteup votedown votearrow"),
    (CONTROL, BUTTON_LIKE, "btn button"),
    (REL, NOFOLLOW, "nofollow ugc sponsored"),
    (REL, WANTED, "canonical alternate"),
    (TYPE, PASSWORD, "password"),
    (NAME, WANTED, "robots description"),
    (HTTP_EQUIV, WANTED, "refresh"),
)
