"""What tags, attributes and their values mean for text and links. Read by `markup`."""

# The tables of words
TAG, ATTRIBUTE, ROLE, CLASS, REL, TYPE = range(1, 7)

# The break that an element makes in the text, in the lowest two bits of its traits
SPACE, LINE, PARAGRAPH = 1, 2, 3
BREAK = 3

# Traits that an element passes on to all that it holds
INVISIBLE = 1 << 2  # never text
INERT = 1 << 3  # neither text nor links
CHROME = 1 << 4  # navigation and the like
MAIN = 1 << 5
ARTICLE = 1 << 6
PREFORMATTED = 1 << 7
HEAD = 1 << 8
INHERITED = INVISIBLE | INERT | CHROME | MAIN | ARTICLE | PREFORMATTED | HEAD

# Traits of the element alone
VOID = 1 << 9
RAW = 1 << 10  # its content is serialised unescaped
SCRIPT = 1 << 11
BANNER = 1 << 12  # chrome, except in an article or the main content
GUESS = 1 << 13  # marks CHROME or BANNER as a guess, dropped if it would leave no text
CONTENT = 1 << 14  # not chrome, whatever else it says
LINK = 1 << 15
FRAME = 1 << 16
IMAGE = 1 << 17
METADATA = 1 << 18
NOFOLLOW = 1 << 19
PASSWORD = 1 << 20
SELECTED = 1 << 21

# Attributes that are read. One whose value is a list of words stands for the table to use.
HREF, SRC, LABEL = range(7, 10)
HIDDEN, MARK = range(10, 12)

SELECTED_MARK = "data-crawlrank-content"

WORDS = (
    (TAG, SPACE, "td th button label option select textarea img input"),
    (TAG, LINE, "br div li dt dd tr caption figcaption legend summary center"),
    (TAG, PARAGRAPH, "p h1 h2 h3 h4 h5 h6 pre blockquote ul ol dl table hr address figure form"),
    (TAG, PARAGRAPH, "section article main header footer nav aside details fieldset hgroup menu"),
    (TAG, VOID, "area base basefont bgsound br col embed frame hr img input keygen link meta"),
    (TAG, VOID, "param source track wbr"),
    (TAG, RAW, "script style xmp iframe noembed noframes plaintext"),
    (TAG, SCRIPT, "script"),
    (TAG, INVISIBLE, "head title svg select datalist textarea audio video canvas rp annotation"),
    (TAG, INERT, "template"),
    (TAG, HEAD, "head"),
    (TAG, CHROME, "nav aside footer dialog search"),
    (TAG, CHROME | GUESS, "noscript"),
    (TAG, BANNER, "header"),
    (TAG, CONTENT, "html body"),
    (TAG, MAIN, "main"),
    (TAG, ARTICLE, "article section"),
    (TAG, PREFORMATTED, "pre listing"),
    (TAG, LINK, "a area"),
    (TAG, FRAME, "frame iframe"),
    (TAG, IMAGE, "img"),
    (TAG, METADATA, "title base meta"),
    (ATTRIBUTE, HREF, "href"),
    (ATTRIBUTE, SRC, "src"),
    (ATTRIBUTE, LABEL, "alt title aria-label"),
    (ATTRIBUTE, HIDDEN, "hidden"),
    (ATTRIBUTE, MARK, SELECTED_MARK),
    (ATTRIBUTE, ROLE, "role"),
    (ATTRIBUTE, CLASS, "class id"),
    (ATTRIBUTE, REL, "rel"),
    (ATTRIBUTE, TYPE, "type"),
    (ROLE, MAIN, "main"),
    (ROLE, CHROME, "navigation banner contentinfo complementary search menu menubar dialog"),
    (ROLE, CONTENT, "note doc-footnote doc-endnotes"),
    (CLASS, CHROME | GUESS, "breadcrumb breadcrumbs skip-link headerlink cookie-banner"),
    (CLASS, CHROME | GUESS, "cookie-notice cookie-consent"),
    (CLASS, BANNER | GUESS, "nav navbar navigation topnav sidenav main-nav site-nav nav-bar"),
    (CLASS, BANNER | GUESS, "navheader navfooter docnav menu main-menu menubar topbar top-bar"),
    (CLASS, BANNER | GUESS, "header site-header masthead banner sidebar side-bar"),
    (CLASS, BANNER | GUESS, "footer site-footer page-footer"),
    (CLASS, CONTENT, "footnote footnotes footnote-list"),
    (REL, NOFOLLOW, "nofollow ugc sponsored"),
    (TYPE, PASSWORD, "password"),
)
