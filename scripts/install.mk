# make install, uninstall, dist and distcheck.
ROOT = $(DESTDIR)$(prefix)
MANUALS = $(if $(HELP2MAN),$(TOOLS:%=$(BUILD)/man/%.1))
DOCS = README.md CHANGELOG.md $(wildcard doc/*.md doc/examples/*)
COMPLETIONS = share/bash-completion/completions
INSTALLED = $(TOOLS:%=bin/%) bin/h5gauge-scaling $(PRELOADED) lib/libgauge.a \
	include/gauge.h lib/pkgconfig/gauge.pc $(TOOLS:%=share/man/man1/%.1) \
	$(TOOLS:%=$(COMPLETIONS)/%) $(DOCS:%=share/doc/h5gauge/%)

RELEASE = h5gauge-$(VERSION)
TARBALL = $(RELEASE).tar.gz
RELEASED = .ci .clang-format .clang-tidy .gitignore CHANGELOG.md Makefile README.md VERSION \
	bench conda configure doc lib results/reference ruff.toml scripts tests tools

.PHONY: install uninstall dist distcheck
all: $(MANUALS)

# The sentence that follows the usage lines of --help.
SUMMARY = sed -n '/^Usage/,/^$$/ { /^Usage/d; /^  or:/d; p; }' | tr '\n' ' ' | sed 's/[. ]*$$//'

# help2man wants headings at the margin, and a blank line after each example.
TIDY_HELP = sed -E 's/^ ([A-Z].*:)$$/\1/; /^  or:/b; /^  [a-z]/G'

$(BUILD)/man/%.1: $(BUILD)/bin/%
	@mkdir -p $(@D)
	@ASAN_OPTIONS=detect_leaks=0 $(HELP2MAN) --no-info --source='h5gauge $(VERSION)' \
		--help-option="--help | $(TIDY_HELP)" --version-string=$(VERSION) \
		--name="$$($< --help | $(SUMMARY))" --output=$@ $<

install: all
	install -D -t '$(ROOT)/bin' $(TOOLS:%=$(BUILD)/bin/%)
	install scripts/scaling '$(ROOT)/bin/h5gauge-scaling'
	install -D -m 644 -t '$(ROOT)/lib/h5gauge' $(PRELOAD)
	install -D -m 644 -t '$(ROOT)/lib' $(BUILD)/libgauge.a
	install -D -m 644 -t '$(ROOT)/include' lib/gauge/gauge.h
	printf '%s\n' 'prefix=$(subst $() ,\ ,$(prefix))' 'Name: gauge' 'Version: $(VERSION)' \
		'Description: Clocks, statistics and named regions' 'Cflags: -I$${prefix}/include' \
		'Libs: -L$${prefix}/lib -lgauge -lm $(filter -fsanitize=%,$(SANITIZE))' | \
		install -D -m 644 /dev/stdin '$(ROOT)/lib/pkgconfig/gauge.pc'
	$(if $(MANUALS),install -D -m 644 -t '$(ROOT)/share/man/man1' $(MANUALS))
	for tool in $(TOOLS); do \
		install -D -m 644 scripts/completion.bash '$(ROOT)'/$(COMPLETIONS)/$$tool || exit; \
	done
	for doc in $(DOCS); do \
		install -D -m 644 $$doc '$(ROOT)'/share/doc/h5gauge/$$doc || exit; \
	done

uninstall:
	rm -f $(INSTALLED:%='$(ROOT)/%')
	for folder in lib/h5gauge $(addprefix share/doc/h5gauge,/doc/examples /doc /); do \
		[ ! -d '$(ROOT)'/$$folder ] || \
			rmdir --ignore-fail-on-non-empty '$(ROOT)'/$$folder || exit; \
	done

dist:
	tar --create --gzip --file='$(TARBALL)' --sort=name --owner=0 --group=0 --numeric-owner \
		--exclude=__pycache__ --transform='s,^,$(RELEASE)/,S' $(RELEASED)

distcheck: dist
	scripts/distcheck '$(TARBALL)'
