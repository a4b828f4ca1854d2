libanalysis_la_SOURCES += src/format/reader/chunks.c src/format/reader/contents.c \
	src/format/reader/cursor.c src/format/reader/header.c src/format/reader/io.c \
	src/format/reader/code.c src/format/reader/jobs.c \
	src/format/reader/labels.c src/format/reader/merge.c src/format/reader/notices.c \
	src/format/reader/scanner.c src/format/reader/timeline.c src/format/reader/trace.c \
	src/format/reader/implied.c src/format/reader/tallies.c src/format/reader/team_log.c \
	src/format/reader/unpack.c src/format/reader/window.c src/format/pack.c

libanalysis_la_SOURCES += src/format/reader/clock.c src/format/reader/error.c src/format/reader/partitions.c

libanalysis_la_SOURCES += src/analysis/call_tree.c src/analysis/counters.c src/analysis/histogram.c \
	src/analysis/lists.c src/analysis/live.c src/analysis/memory.c src/analysis/open.c \
	src/analysis/openmp.c src/analysis/profile.c src/analysis/spans.c src/analysis/store.c \
	src/analysis/waits.c src/analysis/output/destination.c src/analysis/output/table.c \
	src/analysis/output/text.c src/analysis/counter_table.c src/analysis/counts.c \
	src/analysis/levels.c src/analysis/nodes.c src/analysis/overlaps.c src/analysis/sites.c
libanalysis_la_SOURCES += src/analysis/output/html_table.c src/analysis/output/order.c \
	src/analysis/output/shorten.c
libanalysis_la_SOURCES += src/analysis/clocks/chains.c src/analysis/clocks/clocks.c \
	src/analysis/clocks/evidence.c src/analysis/clocks/line.c src/analysis/clocks/outliers.c \
	src/analysis/clocks/merge.c src/analysis/clocks/repair.c
libanalysis_la_SOURCES += src/analysis/edges/calls.c src/analysis/edges/member_counts.c \
	src/analysis/edges/channels.c src/analysis/edges/collectives.c src/analysis/edges/messages.c \
	src/analysis/edges/pauses.c src/analysis/edges/polls.c src/analysis/edges/records.c \
	src/analysis/edges/teams.c src/analysis/edges/turns.c src/analysis/edges/wildcards.c
libanalysis_la_SOURCES += src/analysis/code/files.c src/analysis/code/hot.c \
	src/analysis/code/samples.c
libanalysis_la_SOURCES += src/analysis/causes/activity.c src/analysis/causes/backward.c \
	src/analysis/causes/causes.c src/analysis/causes/critical.c src/analysis/causes/graph.c \
	src/analysis/causes/rows.c src/analysis/causes/split.c src/analysis/causes/waits.c \
	src/analysis/causes/team_waits.c src/analysis/causes/thread_waits.c \
	src/analysis/edges/fan_out.c src/analysis/store_sort.c
libanalysis_la_SOURCES += src/analysis/cost.c src/analysis/edges/threads.c
libanalysis_la_LIBADD += $(YAJL_LIBS) $(ZSTD_LIBS) -lm

libtest_la_SOURCES += tests/support/traces.c

check_PROGRAMS += tests/unit/reader/run
tests_unit_reader_run_SOURCES = tests/unit/reader/cursor.c tests/unit/reader/damage.c \
	tests/unit/reader/describe.c tests/unit/reader/live.c tests/unit/reader/steps.c \
	tests/unit/reader/implied.c tests/unit/reader/packed.c tests/unit/reader/timeline.c \
	tests/unit/writer/file.c tests/unit/writer/round_trip.c tests/unit/reader/places.c
tests_unit_reader_run_LDADD = libtest.la libanalysis.la libcore.la

check_PROGRAMS += tests/unit/analysis/run
tests_unit_analysis_run_SOURCES = tests/unit/analysis/compensate.c tests/unit/analysis/dump.c \
	tests/unit/analysis/jobs.c tests/unit/analysis/messages.c tests/unit/analysis/report.c \
	tests/unit/analysis/clocks.c tests/unit/analysis/ranks.c tests/unit/analysis/spans.c \
	tests/unit/analysis/edges.c tests/unit/analysis/store.c tests/unit/analysis/turns.c \
	tests/unit/analysis/causes.c tests/unit/analysis/sites.c tests/unit/analysis/table.c \
	tests/unit/analysis/threads.c tests/unit/analysis/estimate.c tests/unit/analysis/interrupts.c \
	tests/unit/analysis/costs.c tests/unit/analysis/timed_run.c
tests_unit_analysis_run_LDADD = libtest.la libanalysis.la libcore.la

INSTALLED_TESTS += tests/traces/control.sh tests/traces/exports.sh \
	tests/traces/record.sh tests/traces/released.sh tests/traces/released_answers.sh \
	tests/compensate/cases.sh tests/fuzz/run.sh \
	tests/traces/packed.sh tests/traces/scale.sh tests/traces/summary.sh
INSTALLED_TESTS += tests/compensate/calibrate.sh tests/compensate/recordings.sh
INSTALLED_TESTS += tests/answers/causes.sh tests/answers/code.sh
# It runs last and alone: beside another test, its ranks lose their cores and wait for less long.
tests/answers/causes.log: | $(filter-out tests/answers/causes.log,$(TEST_LOGS))
BENCHMARKS += tests/bench/sampling.sh tests/bench/hot_code.sh
BENCHMARKS += tests/bench/analysis.sh tests/bench/traces.sh tests/bench/compensation.sh
BENCHMARKS += tests/bench/truth.sh
