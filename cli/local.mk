bin_PROGRAMS += shadercache
shadercache_SOURCES = \
	cli/arguments.c \
	cli/batch.c cli/batch.h \
	cli/call.c \
	cli/cli.h \
	cli/commands.c \
	cli/compact.c \
	cli/complete.c \
	cli/convert.c \
	cli/crew.c cli/crew.h \
	cli/destination.c cli/destination.h \
	cli/entries.c cli/entries.h \
	cli/evict.c \
	cli/explain.c \
	cli/export.c \
	cli/files.c cli/files.h \
	cli/filter.c \
	cli/flags.c \
	cli/format.c cli/format.h \
	cli/help.c \
	cli/import.c \
	cli/includes.c cli/includes.h \
	cli/inputs.c cli/inputs.h \
	cli/ls.c \
	cli/main.c \
	cli/mirror.c cli/mirror.h \
	cli/misses.c cli/misses.h \
	cli/options.c \
	cli/output.c cli/output.h \
	cli/pack.c cli/pack.h \
	cli/pin.c \
	cli/progress.c cli/progress.h \
	cli/prometheus.c \
	cli/receipts.c cli/receipts.h \
	cli/reflect.c \
	cli/report.c cli/report.h \
	cli/request.c cli/request.h \
	cli/show.c \
	cli/signals.c cli/signals.h \
	cli/source.c cli/source.h \
	cli/spool.c cli/spool.h \
	cli/stats.c \
	cli/stop.c \
	cli/table.c cli/table.h \
	cli/text.c cli/text.h \
	cli/top.c \
	cli/verify.c \
	cli/warm.c
shadercache_LDFLAGS = $(QUICK_START_LDFLAGS)
shadercache_LDADD = libjson.a libclient.la $(JANSSON_LIBS)

dist_man_MANS += man/shadercache.1
bashcompletiondir = $(datadir)/bash-completion/completions
dist_bashcompletion_DATA = cli/completion/bash/shadercache
fishcompletiondir = $(datadir)/fish/vendor_completions.d
dist_fishcompletion_DATA = cli/completion/fish/shadercache.fish
zshcompletiondir = $(datadir)/zsh/site-functions
dist_zshcompletion_DATA = cli/completion/zsh/_shadercache
