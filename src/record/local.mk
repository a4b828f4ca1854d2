librecord_la_SOURCES += src/record/claim.c src/record/control.c src/record/identity.c \
	src/record/job.c src/record/placement.c \
	src/record/proc.c src/record/recorder.c src/record/settings.c
