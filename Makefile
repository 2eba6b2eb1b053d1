# Run ./configure first. Everything that is built goes under $(BUILD).
BUILD = build
VERSION := $(shell cat VERSION)
-include $(BUILD)/config.mk

TOOLS = iopipe chunk overhead
WARNINGS = -Wall -Wextra -Wconversion -Wshadow -Wstrict-prototypes -Wmissing-prototypes
OWN_CFLAGS = -std=c11 -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 -DH5GAUGE_VERSION='"$(VERSION)"' -Ilib \
	$(FOUND_CFLAGS) $(WARNINGS)
COMPILE = $(CC) $(OWN_CFLAGS) $(CPPFLAGS) $(CFLAGS) $(WERROR)
LINK = $(CC) $(CFLAGS) $(SANITIZE) $(LDFLAGS)
LIBS = $(FOUND_LIBS) -lm

objects = $(patsubst %.c,$(BUILD)/%.o,$(1))
TEAM = lib/team/$(if $(filter yes,$(MPI)),mpi,serial).c
COMMON = $(filter-out lib/gauge/% lib/team/%,$(wildcard lib/*/*.c)) $(TEAM)
ARCHIVES = $(BUILD)/libcommon.a $(BUILD)/libgauge.a

.PHONY: all check test-programs bench bench-programs install uninstall clean flags
.DELETE_ON_ERROR:
.SECONDARY:
.SECONDEXPANSION:

all: $(TOOLS:%=$(BUILD)/bin/%) $(BUILD)/libgauge.a

$(BUILD)/config.mk:
	@$(if $(filter clean dist distcheck,$(MAKECMDGOALS)),:,$(error run ./configure first))

$(BUILD)/%.o: %.c $(BUILD)/config.mk VERSION
	@mkdir -p $(@D)
	@echo 'CC $<'
	@$(COMPILE) $(SANITIZE) -fPIC -MMD -MP -c $< -o $@

$(BUILD)/libgauge.a: $(call objects,$(wildcard lib/gauge/*.c))
$(BUILD)/libcommon.a: $(call objects,$(COMMON))
$(ARCHIVES):
	@rm -f $@
	@$(AR) qcs $@ $^

$(BUILD)/bin/iopipe: LIBS += $(ENGINE_LIBS)
$(BUILD)/bin/%: $$(call objects,$$(wildcard tools/$$*/*.c)) $(ARCHIVES)
	@mkdir -p $(@D)
	@echo 'LINK $@'
	@$(LINK) $^ $(LIBS) -o $@

include tests/tests.mk

-include $(wildcard $(BUILD)/*/*.d $(BUILD)/*/*/*.d $(BUILD)/*/*/*/*.d)

flags:
	@printf '%s\n' $(OWN_CFLAGS)

clean:
	rm -rf $(BUILD) config.log
