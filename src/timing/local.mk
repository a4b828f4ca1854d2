libcore_la_SOURCES += src/timing/cost.c src/timing/events.c src/timing/source.c \
	 src/timing/general.c src/timing/lock.c src/timing/losses.c \
	src/timing/points.c src/timing/probes.c src/timing/process.c src/timing/profile.c \
	src/timing/registry.c src/timing/thread.c src/timing/tracing.c
