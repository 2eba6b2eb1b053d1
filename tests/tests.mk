# The tests and benchmarks, and the programs that they need.
UNIT_TESTS = $(patsubst %.c,$(BUILD)/%,$(wildcard tests/unit/*.c))
PROGRAMS = $(patsubst %.c,$(BUILD)/%,$(wildcard tests/programs/*.c))
BENCH_PROGRAMS = $(patsubst %.c,$(BUILD)/%,$(filter-out $(if $(filter yes,$(MPI)),,%_mpi.c),$(wildcard bench/programs/*.c)))
SHIMS = $(patsubst %.c,$(BUILD)/%.so,$(wildcard tests/shims/*.c))

# A unit test may use any part of a tool but its main.
$(BUILD)/tools/%.a: $$(call objects,$$(filter-out tools/$$*/main.c,$$(wildcard tools/$$*/*.c)))
	@rm -f $@
	@$(AR) qcs $@ $^

$(BUILD)/tests/unit/%.o: WARNINGS += -Wno-unused-parameter
$(BUILD)/tests/unit/model: $(BUILD)/tools/chunk.a
$(UNIT_TESTS): %: %.o $(ARCHIVES)
	@$(LINK) $(filter-out $(ARCHIVES),$^) $(ARCHIVES) $(LIBS) $(ENGINE_LIBS) -lcmocka -o $@

# These stand for users' programs, and are preloaded into others, so they have no sanitizer.
$(PROGRAMS): $(BUILD)/%: %.c $(BUILD)/config.mk
	@mkdir -p $(@D)
	@$(COMPILE) $< $(LDFLAGS) $(HDF5_LIBS) -lm -pthread -o $@

$(BENCH_PROGRAMS): %: %.o $(BUILD)/libgauge.a
	@$(LINK) $^ $(LIBS) -o $@

$(SHIMS): $(BUILD)/%.so: %.c $(BUILD)/config.mk
	@mkdir -p $(@D)
	@$(COMPILE) -shared -fPIC $< $(LDFLAGS) -ldl -o $@

test-programs: all $(UNIT_TESTS) $(PROGRAMS) $(SHIMS)

check: test-programs
	@tests/run $(BUILD)

bench-programs: $(BENCH_PROGRAMS)

# make bench ONLY='fio model' runs some.
bench: test-programs bench-programs
	@scripts/bench $(BUILD) $(ONLY)

# make -j2 fuzz runs both targets at once. What they learn and find stays in $(BUILD)/fuzz.
FUZZ_SECONDS = 600
FUZZ_SOURCES = $(wildcard $(addprefix lib/,base/*.c dataset/*.c access/*.c model/*.c app/values.c))
.PHONY: fuzz
fuzz: fuzz-trace fuzz-values
fuzz-%: tests/fuzz/%.c
	@mkdir -p $(BUILD)/fuzz/$*-corpus
	@cp $(if $(filter trace,$*),tests/fixtures/schema1/*.trace,tests/fuzz/values.seed) $(BUILD)/fuzz/$*-corpus
	clang $(OWN_CFLAGS) -O1 -g -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all \
		-DFUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION $< $(FUZZ_SOURCES) $(HDF5_LIBS) -lm -o $(BUILD)/fuzz/$*
	cd $(BUILD)/fuzz && ./$* -max_total_time=$(FUZZ_SECONDS) -timeout=20 -verbosity=0 -print_final_stats=1 $*-corpus
