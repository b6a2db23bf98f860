if PLATFORM_LINUX
userunitdir = $(prefix)/lib/systemd/user
dist_userunit_DATA = systemd/shadercached.socket
userunit_DATA = systemd/shadercached.service
endif
EXTRA_DIST += systemd/shadercached.service.in
CLEANFILES += systemd/shadercached.service

systemd/shadercached.service: systemd/shadercached.service.in Makefile
	$(FILL_IN)
