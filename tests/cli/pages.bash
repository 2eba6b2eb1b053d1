# What the tests of h5gauge-report's pages share.

# shown PAGE: the text that a reader sees before opening any fold, one element to a line.
shown() {
    "$PYTHON" - "$1" <<'EOF'
import html.parser, sys

class Reader(html.parser.HTMLParser):
    tags = []

    def handle_starttag(self, tag, attributes):
        if tag not in ("meta", "img"):
            self.tags.append(tag)

    def handle_endtag(self, tag):
        assert self.tags.pop() == tag, (tag, self.getpos())

    def handle_data(self, text):
        folds = self.tags.count("details") - self.tags.count("summary")
        if text.strip() and folds == 0 and not {"style", "title"} & set(self.tags):
            print(text)

Reader().feed(open(sys.argv[1], encoding="utf-8").read())
assert not Reader.tags
EOF
}
