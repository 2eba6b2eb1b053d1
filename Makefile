# Run ./configure first. Everything that is built goes under $(BUILD).
BUILD = build
VERSION := $(shell cat VERSION)
-include $(BUILD)/config.mk

TOOLS = iopipe chunk overhead h5prof h5rewrite h5boost h5gauge-report
WARNINGS = -Wall -Wextra -Wconversion -Wshadow -Wstrict-prototypes -Wmissing-prototypes
OWN_CFLAGS = -std=c11 -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 -DH5GAUGE_VERSION='"$(VERSION)"' \
	-Ilib -Itools $(FOUND_CFLAGS) $(WARNINGS)
COMPILE = $(CC) $(OWN_CFLAGS) $(CPPFLAGS) $(CFLAGS) $(WERROR)
LINK = $(CC) $(CFLAGS) $(SANITIZE) $(LDFLAGS)
LIBS = $(FOUND_LIBS) -ldl -lm -pthread

# The .c files of some folders with their subfolders; and a tool's, without its preloaded library.
sources = $(wildcard $(foreach folder,$(1),$(folder)/*.c $(folder)/*/*.c $(folder)/*/*/*.c))
tool_sources = $(filter-out tools/$(1)/preload/%,$(call sources,tools/$(1)))
objects = $(patsubst %.c,$(BUILD)/%.o,$(1))
TEAM = lib/team/$(if $(filter yes,$(MPI)),mpi,serial).c
NOT_COMMON = lib/gauge/% lib/preload/% lib/team/mpi.c lib/team/serial.c
COMMON = $(filter-out $(NOT_COMMON),$(call sources,lib/*)) $(TEAM)
ARCHIVES = $(BUILD)/libcommon.a $(BUILD)/libgauge.a

# A preloaded library links these layers as an archive, and so takes only what it uses. -z defs
# below refuses any part that needs more than libc.
PRELOAD_LAYERS = gauge base hdf5 dataset space codec chunkio access preload
PRELOAD_ARCHIVE = $(BUILD)/preload/libcommon.a
PRELOADED = lib/h5gauge/libh5prof.so lib/h5gauge/libh5boost.so
PRELOAD = $(PRELOADED:%=$(BUILD)/%)
preload_objects = $(patsubst %.c,$(BUILD)/preload/%.o,$(1))

.PHONY: all check test-programs bench bench-programs report clean flags
.DELETE_ON_ERROR:
.SECONDARY:
.SECONDEXPANSION:

all: $(TOOLS:%=$(BUILD)/bin/%) $(BUILD)/libgauge.a $(PRELOAD)

$(BUILD)/config.mk:
	@$(if $(filter clean dist distcheck,$(MAKECMDGOALS)),:,$(error run ./configure first))

$(BUILD)/%.o: %.c $(BUILD)/config.mk VERSION
	@mkdir -p $(@D)
	@echo 'CC $<'
	@$(COMPILE) $(SANITIZE) -fPIC -MMD -MP -c $< -o $@

# gcc's -O2 alone vectorises only loops of a fixed length.
$(BUILD)/lib/codec/%.o: OWN_CFLAGS += -ftree-vectorize
$(BUILD)/preload/lib/codec/%.o: PRELOAD_CFLAGS = -ftree-vectorize

$(BUILD)/libgauge.a: $(call objects,$(wildcard lib/gauge/*.c))
$(BUILD)/libcommon.a: $(call objects,$(COMMON))
$(PRELOAD_ARCHIVE): $(call preload_objects,$(call sources,$(PRELOAD_LAYERS:%=lib/%)))
$(ARCHIVES) $(PRELOAD_ARCHIVE):
	@rm -f $@
	@$(AR) qcs $@ $^

$(BUILD)/bin/iopipe: LIBS += $(ENGINE_LIBS)
$(BUILD)/bin/h5prof: LIBS += $(PROFILER_LIBS)
$(BUILD)/bin/%: $$(call objects,$$(call tool_sources,$$*)) $(ARCHIVES)
	@mkdir -p $(@D)
	@echo 'LINK $@'
	@$(LINK) $^ $(LIBS) -o $@

# These go into users' programs: they have no HDF5, and show no symbols but those that they replace.
$(BUILD)/preload/%.o: %.c $(BUILD)/config.mk
	@mkdir -p $(@D)
	@echo 'CC $< (preload)'
	@$(COMPILE) $(SANITIZE) -fPIC -fvisibility=hidden -ftls-model=initial-exec $(PRELOAD_CFLAGS) \
		-MMD -MP -c $< -o $@

$(BUILD)/lib/h5gauge/libh5prof.so: $(call preload_objects,$(call sources,tools/h5prof/preload) \
	tools/h5prof/functions.c tools/h5prof/launcher.c)
$(BUILD)/lib/h5gauge/libh5boost.so: $(call preload_objects,$(call sources,tools/h5boost/preload))
$(BUILD)/lib/h5gauge/libh5boost.so: PRELOAD_LIBS = $(HIDDEN_CODEC_LIBS) \
	-Wl,--exclude-libs,libdeflate.a:libzstd.a
$(PRELOAD): $(PRELOAD_ARCHIVE)
	@mkdir -p $(@D)
	@echo 'LINK $@'
	@$(LINK) -shared -Wl,-z,defs $(PRELOAD_CFLAGS) $(PRELOAD_LDFLAGS) \
		$(filter-out %.a,$^) $(PRELOAD_ARCHIVE) $(PRELOAD_LIBS) -ldl -lm -pthread -o $@

# make report DIR=/scratch measures that storage.
DIR = .
report: all
	@mkdir -p results/latest
	$(BUILD)/bin/h5gauge-report -v --dir '$(DIR)' --results results/latest \
		--output results/latest/report.html

include scripts/install.mk
include tests/tests.mk

-include $(shell find $(addprefix $(BUILD)/,lib tools tests bench preload) \
	-type f -name '*.d' 2>/dev/null)

flags:
	@printf '%s\n' $(OWN_CFLAGS)

clean:
	rm -rf $(BUILD) config.log
