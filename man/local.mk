dist_man_MANS += man/libshadercache.3
if FULL
dist_man_MANS += man/shadercached.1 man/shadercache-config.5
endif
