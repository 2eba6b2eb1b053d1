# The tests and benchmarks, and the programs that they need.
UNIT_TESTS = $(patsubst %.c,$(BUILD)/%,$(wildcard tests/unit/*.c))
PROGRAMS = $(patsubst %.c,$(BUILD)/%,$(wildcard tests/programs/*.c))
BENCH_SOURCES = $(filter-out $(if $(filter yes,$(MPI)),,%_mpi.c),$(wildcard bench/programs/*.c))
BENCH_PROGRAMS = $(BENCH_SOURCES:%.c=$(BUILD)/%)
SHIMS = $(patsubst %.c,$(BUILD)/%.so,$(wildcard tests/shims/*.c))

# A unit test may use any part of a tool but its main.
$(BUILD)/tools/%.a: $$(call objects,$$(filter-out tools/$$*/main.c,$$(call tool_sources,$$*)))
	@rm -f $@
	@$(AR) qcs $@ $^

$(BUILD)/tests/unit/%.o: WARNINGS += -Wno-unused-parameter
$(BUILD)/tests/unit/model: $(BUILD)/tools/chunk.a
$(BUILD)/tests/unit/storage_verdict: $(BUILD)/tools/h5gauge-report.a
$(UNIT_TESTS): %: %.o $(ARCHIVES)
	@$(LINK) $(filter-out $(ARCHIVES),$^) $(ARCHIVES) $(LIBS) $(ENGINE_LIBS) -lcmocka -o $@

# These stand for users' programs, so they have no sanitizer.
$(PROGRAMS): $(BUILD)/%: %.c $(BUILD)/config.mk $(wildcard tests/programs/*.h)
	@mkdir -p $(@D)
	@$(COMPILE) $< $(LDFLAGS) $(HDF5_LIBS) $(CODEC_LIBS) -lm -pthread -o $@

$(BUILD)/bench/programs/costs: $(BUILD)/tools/chunk.a $(BUILD)/libcommon.a
$(BENCH_PROGRAMS): %: %.o $(BUILD)/libgauge.a
	@$(LINK) $(filter-out %/libgauge.a,$^) $(BUILD)/libgauge.a $(LIBS) -o $@

# A sanitizer calls into a shim while it starts, before instrumented code can run.
$(SHIMS): $(BUILD)/%.so: %.c $(BUILD)/config.mk
	@mkdir -p $(@D)
	@$(COMPILE) -shared -fPIC $< $(LDFLAGS) -ldl -o $@

# h5prof and its library with a counted clock; see tests/counted/clock.c.
COUNTED = $(BUILD)/tests/counted/h5prof
COUNTED_PRELOAD = $(BUILD)/tests/lib/h5gauge/libh5prof.so
wraps = $(shell sed -n 's/^WRAP(\(.*\));/-Wl,--wrap=\1/p' tests/counted/$(1).c)
$(COUNTED): $(call objects,tests/counted/clock.c $(call tool_sources,h5prof)) $(ARCHIVES)
	@$(LINK) $(call wraps,clock) -Wl,--wrap=usual_costs $^ $(LIBS) $(PROFILER_LIBS) -o $@
$(COUNTED_PRELOAD): $(call preload_objects,tests/counted/preload.c tools/h5prof/functions.c \
		tools/h5prof/launcher.c $(call sources,tools/h5prof/preload)) $(PRELOAD_ARCHIVE)
	@mkdir -p $(@D)
	@$(LINK) -shared -Wl,-z,defs $(call wraps,preload) $(PRELOAD_LDFLAGS) $^ -ldl -lm -pthread -o $@

# h5prof with a recorder of its evidence, and the diagnosis alone for such recordings.
RECORDER = $(BUILD)/tests/h5prof-record
REPLAYER = $(BUILD)/tests/h5prof-replay
$(RECORDER): $(call objects,tests/replay/recorder.c $(call tool_sources,h5prof))
$(RECORDER): LIBS += $(PROFILER_LIBS) -Wl,--wrap=diagnose
$(REPLAYER): $(BUILD)/tests/replay/replayer.o
$(REPLAYER): LIBS += -Wl,--wrap=access
$(RECORDER) $(REPLAYER): $(BUILD)/tests/replay/evidence_json.o $(ARCHIVES)
	@$(LINK) $(filter-out $(ARCHIVES),$^) $(ARCHIVES) $(LIBS) -o $@
test-programs: $(RECORDER) $(REPLAYER)

# What an instrumented preloaded library needs, to run in a program that is not instrumented.
ifneq ($(SANITIZE),)
START_FIRST = $(BUILD)/tests/sanitize/libstart_first.so
$(START_FIRST): $(BUILD)/tests/sanitize/start_first.o
	@$(LINK) -shared -Wl,-z,initfirst,-soname,$(@F) $< -o $@

$(PRELOAD) $(COUNTED_PRELOAD): $(START_FIRST)
$(PRELOAD) $(COUNTED_PRELOAD): PRELOAD_LDFLAGS = \
	-Wl,--no-as-needed,-rpath,'$(abspath $(dir $(START_FIRST)))'
$(BUILD)/bin/h5prof $(BUILD)/bin/h5boost $(COUNTED) $(RECORDER): \
	$(BUILD)/tests/sanitize/share_runtime.o
endif

test-programs: all $(UNIT_TESTS) $(PROGRAMS) $(SHIMS) $(COUNTED) $(COUNTED_PRELOAD)

# tests/run says how to choose tests and faults.
check: test-programs
	@tests/run $(BUILD)

bench-programs: $(BENCH_PROGRAMS)

# make bench ONLY='fio model' runs some.
bench: test-programs bench-programs
	@scripts/bench $(BUILD) $(ONLY)

.PHONY: costs
costs: $(BUILD)/bench/programs/costs
	@scripts/bench $(BUILD) costs
	cp $(BUILD)/costs.def lib/model/costs.def

# make -j2 fuzz runs two targets at once. What they learn and find stays in $(BUILD)/fuzz.
FUZZ_SECONDS = 600
FUZZ_SEEDS_trace = tests/fixtures/schema1/*.trace tests/fixtures/format2/*.trace
FUZZ_SEEDS_values = tests/fuzz/values.seed
FUZZ_LAYERS = gauge base hdf5 codec dataset chunkio space access model
FUZZ_SOURCES = $(call sources,$(FUZZ_LAYERS:%=lib/%)) \
	lib/app/values.c lib/app/quantity.c lib/app/filter_values.c

.PHONY: fuzz
fuzz: fuzz-codecs fuzz-trace fuzz-values
fuzz-%: tests/fuzz/%.c
	@mkdir -p $(BUILD)/fuzz/$*-corpus
	@$(if $(FUZZ_SEEDS_$*),cp $(FUZZ_SEEDS_$*) $(BUILD)/fuzz/$*-corpus)
	clang $(OWN_CFLAGS) -O1 -g -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all \
		-DFUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION $< $(FUZZ_SOURCES) $(LDFLAGS) $(LIBS) \
		-o $(BUILD)/fuzz/$*
	cd $(BUILD)/fuzz && ./$* -max_total_time=$(FUZZ_SECONDS) -timeout=20 -verbosity=0 \
		-print_final_stats=1 $*-corpus
