tare_SOURCES += utils/tare/calibrate.c utils/tare/child.c utils/tare/command.c \
	utils/tare/compensate.c utils/tare/ctl.c utils/tare/export.c utils/tare/libraries.c \
	utils/tare/list.c utils/tare/main.c utils/tare/record.c utils/tare/report.c \
	utils/tare/signal_forwarder.c utils/tare/signal_observer.c utils/tare/stat.c \
	utils/tare/terminal.c utils/tare/top.c
tare_SOURCES += utils/tare/calibration/comparison.c utils/tare/calibration/results.c \
	utils/tare/calibration/runs.c
tare_SOURCES += utils/tare/events/cpu.c utils/tare/events/list.c utils/tare/events/totals.c \
	utils/tare/events/watch.c
tare_SOURCES += utils/tare/recording/adapters.c utils/tare/recording/advice.c \
	utils/tare/recording/counter_samples.c utils/tare/recording/exclusions.c \
	utils/tare/recording/folder.c utils/tare/recording/forward.c \
	utils/tare/recording/function_costs.c utils/tare/recording/missing.c \
	utils/tare/recording/names.c utils/tare/recording/packing.c utils/tare/recording/program.c \
	utils/tare/recording/region_events.c
tare_SOURCES += utils/tare/sampling/mappings.c utils/tare/sampling/perf_source.c \
	utils/tare/sampling/sample_file.c utils/tare/sampling/sampler.c utils/tare/sampling/tasks.c \
	utils/tare/sampling/timer_source.c

completiondir = $(datadir)/bash-completion/completions
completion_DATA = utils/completion/tare

INSTALLED_TESTS += tests/command/advice.sh tests/command/counters.sh tests/command/help.sh \
	tests/command/interfaces.sh tests/command/signals.sh tests/command/text.sh \
	tests/command/totals.sh tests/jobs/forwarding.sh tests/jobs/lost.sh tests/jobs/runs.sh \
	tests/jobs/slurm.sh tests/jobs/start.sh tests/command/tables.sh tests/command/unmapped.sh

cmakedir = $(libdir)/cmake/tare
cmake_DATA = utils/tare-config.cmake utils/tare-config-version.cmake
modulefiledir = $(datadir)/modulefiles
modulefile_DATA = utils/modulefiles/tare
filled_in += $(cmake_DATA) $(modulefile_DATA)
CLEANFILES += $(filled_in)

# Here and not in configure, which leaves ${prefix} in the folders' names.
$(filled_in): %: %.in Makefile
	$(AM_V_GEN)$(MKDIR_P) $(@D) && sed -e 's|@''prefix@|$(prefix)|; s|@''bindir@|$(bindir)|' \
		-e 's|@''libdir@|$(libdir)|; s|@''includedir@|$(includedir)|' \
		-e 's|@''pythondir@|$(pythondir)|; s|@''PACKAGE_VERSION@|$(PACKAGE_VERSION)|' $< >$@
