# The virtual board. docs/board.md is the manual.

BOARD_WORK ?= build/board
CORE ?= a53
SCENARIOS ?= $(notdir $(wildcard fixtures/board/recordings/own-*))
SETS ?= $(BOARD_WORK)/$(CORE)

BOARD = fixtures/board/board $(BOARD_WORK)
BOARD_TOOL = ETMDECODE=$(abspath $(PROGRAM)) $(PYTHON) -m fixtures.board

# perf enters the mount namespace of any live process that has a recorded pid.
OWN_PIDS = unshare --map-root-user --pid --fork --kill-child --mount-proc

.PHONY: board board-table

board: setup-board ## Record with real Linux and perf, and check (SCENARIOS="name...", CORE=n2)
	@$(MAKE) -s $(PARALLEL) $(PROGRAM)
	$(BOARD) setup
	$(if $(filter-out own-%,$(SCENARIOS)),$(BOARD) vmlinux)
	$(BOARD) run $(CORE) $(SCENARIOS)
	@$(BOARD_TOOL) gather $(BOARD_WORK) $(BOARD_WORK)/$(CORE) $(SCENARIOS)
	@$(BOARD_TOOL) check $(SCENARIOS:%=$(BOARD_WORK)/$(CORE)/%)

board-table: setup-board ## Count what perf 6.12 and etmdecode get wrong (SETS="folder...")
	@$(MAKE) -s $(PARALLEL) $(PROGRAM)
	@$(BOARD) host perf --version
	@PERF='$(OWN_PIDS) $(BOARD) host perf' $(BOARD_TOOL) table $(SETS)
