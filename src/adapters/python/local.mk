# A folder with nothing else, so that PYTHONPATH can name it for any version of Python.
pythondir = $(pkglibdir)/python
fallbackdir = $(pkglibdir)/python-fallback
AM_CPPFLAGS += -DTARE_PYTHON_FALLBACK='"$(fallbackdir)"'

if HAVE_PYTHON
packagedir = $(pythondir)/tare
package = src/adapters/python/tare
package_LTLIBRARIES = _probes.abi3.la
_probes_abi3_la_SOURCES = src/adapters/python/blocks.c src/adapters/python/entrances.c \
	src/adapters/python/module.c
_probes_abi3_la_CPPFLAGS = $(AM_CPPFLAGS) $(PYTHON_CFLAGS)
_probes_abi3_la_CFLAGS = $(AM_CFLAGS) -fno-plt
_probes_abi3_la_LIBADD = libtare.la
_probes_abi3_la_LDFLAGS = $(link_plugin) -Wl,--version-script=$(srcdir)/src/adapters/adapters.map
package_DATA = $(package)/__init__.py $(package)/_decorators.py $(package)/_entrances.py \
	$(package)/_installation.py $(package)/_probes.pyi $(package)/_report.py $(package)/py.typed
fallback_DATA = src/adapters/python/fallback/tare.py
filled_in += $(package)/_installation.py

# libtool links it again at installation, against the installed libtare. Automake would take the
# target's own name for a rule that replaces its own.
install_extension = install-packageLTLIBRARIES
$(install_extension): install-libLTLIBRARIES

uninstall-hook:
	rm -rf '$(DESTDIR)$(packagedir)/__pycache__' '$(DESTDIR)$(fallbackdir)/__pycache__'

INSTALLED_TESTS += tests/python/blocks.sh tests/python/interpreters.sh tests/python/processes.sh \
	tests/python/report.sh
BENCHMARKS += tests/bench/python.sh
endif
dist_man_MANS += man/tare-python.3
