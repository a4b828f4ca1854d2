libanalysis_la_SOURCES += src/analysis/compensate/engine.c src/analysis/compensate/wait_groups.c \
	src/analysis/compensate/move.c src/analysis/compensate/mpi_effects.c \
	src/analysis/compensate/rewrite.c src/analysis/compensate/span_order.c \
	src/analysis/compensate/estimate.c src/analysis/compensate/gain.c \
	src/analysis/compensate/findings.c src/analysis/compensate/builder.c \
	src/analysis/compensate/trace.c src/analysis/compensate/dump/copy_times.c \
	src/analysis/compensate/dump/edges.c src/analysis/compensate/dump/fields.c \
	src/analysis/compensate/dump/match.c src/analysis/compensate/dump/move.c \
	src/analysis/compensate/dump/read.c src/analysis/compensate/dump/write.c
