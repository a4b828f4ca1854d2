tare_SOURCES += utils/tare/main.c
