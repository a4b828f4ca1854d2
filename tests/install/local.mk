INSTALLED_TESTS += tests/install/interface.sh tests/install/libraries.sh \
	tests/install/other_build.sh tests/install/examples.sh
INSTALLED_TESTS += tests/install/site.sh

# The tutorial, and the programs that its reader copies.
dist_man_MANS += man/tare-tutorial.7
examplesdir = $(docdir)/examples
examples_DATA = tests/examples/counters.c tests/examples/regions.c tests/examples/solver.c

# These build tare again, so they are no part of what distcheck runs. utils/check names them.
.PHONY: buildcheck
# The first of tests/release builds release 1.0 for the others, which come last so as not to wait.
BUILD_TESTS = tests/release/programs.sh tests/install/tarball.sh tests/install/minimal.sh \
	tests/install/aarch64.sh tests/install/distcheck.sh tests/release/commands.sh \
	tests/release/traces.sh
buildcheck:
	$(MAKE) $(AM_MAKEFLAGS) check-TESTS TESTS='$(BUILD_TESTS)' TEST_SUITE_LOG=buildcheck.log
