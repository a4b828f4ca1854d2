tare_SOURCES += utils/tare/calibrate.c utils/tare/child.c utils/tare/command.c \
	utils/tare/compensate.c utils/tare/ctl.c utils/tare/export.c utils/tare/list.c \
	utils/tare/main.c utils/tare/record.c utils/tare/report.c utils/tare/stat.c utils/tare/top.c \
	utils/tare/events/cpu.c utils/tare/events/lookup.c utils/tare/events/software.c \
	utils/tare/events/watch.c \
	utils/tare/recording/adapters.c utils/tare/recording/folder.c utils/tare/recording/samples.c

completiondir = $(datadir)/bash-completion/completions
completion_DATA = utils/completion/tare

INSTALLED_TESTS += tests/command/counters.sh tests/command/help.sh
