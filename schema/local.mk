# In order: a store's version is the number of these that it has had.
MIGRATIONS = schema/001-store.sql

EXTRA_DIST += schema/embed.py $(MIGRATIONS)
BUILT_SOURCES += schema/migrations.inc
schema/migrations.inc: schema/embed.py $(MIGRATIONS)
	$(AM_V_GEN)$(MKDIR_P) schema && \
		(cd $(srcdir) && $(PYTHON) schema/embed.py $(MIGRATIONS)) >$@.tmp && mv $@.tmp $@
daemon/store/open.$(OBJEXT): schema/migrations.inc
