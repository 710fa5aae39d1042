# Benchmarks. tests/bench/cases.py holds the table of cases.

BARE_OPENCSD = $(BUILD)/tests/bench/bare_opencsd

.PHONY: bench

bench: setup-bench ## Measure against perf, OpenCSD and the last release (CASES="name...", or CASES=--list)
	@$(MAKE) -s $(PARALLEL) all $(BARE_OPENCSD) $(EXAMPLES)
	@ETMDECODE=$(abspath $(PROGRAM)) BARE_OPENCSD=$(abspath $(BARE_OPENCSD)) \
		COUNT_EXAMPLE=$(abspath $(BUILD)/examples/count) \
		BOARD_WORK=$(BOARD_WORK) $(PYTHON) -m tests.bench $(CASES:%='%')

$(BARE_OPENCSD): $(BARE_OPENCSD).o
	$(call show,LINK)$(LINK) -lopencsd_c_api
