noinst_LIBRARIES += libspirv.a
libspirv_a_SOURCES = \
	converters/spirv/accesses.c converters/spirv/accesses.h \
	converters/spirv/annotations.c converters/spirv/annotations.h \
	converters/spirv/calls.c converters/spirv/calls.h \
	converters/spirv/constants.c converters/spirv/constants.h \
	converters/spirv/dataflow.c converters/spirv/dataflow.h \
	converters/spirv/evaluate.c converters/spirv/evaluate.h \
	converters/spirv/evaluate_float.c converters/spirv/evaluate_integer.c \
	converters/spirv/evaluate_linear.c converters/spirv/evaluate_parts.h \
	converters/spirv/extent.c converters/spirv/extent.h \
	converters/spirv/flow.c converters/spirv/flow.h \
	converters/spirv/grammar.c converters/spirv/grammar.h \
	converters/spirv/load.c \
	converters/spirv/module.c converters/spirv/module.h \
	converters/spirv/structure.c converters/spirv/structure.h \
	converters/spirv/tools.c converters/spirv/tools.h \
	converters/spirv/types.c converters/spirv/types.h \
	converters/spirv/uses.c converters/spirv/uses.h \
	converters/spirv/write.c
nodist_libspirv_a_SOURCES = converters/spirv/grammar_tables.c
EXTRA_DIST += converters/spirv/grammar.py
CLEANFILES += converters/spirv/grammar_tables.c

SPIRV_GRAMMAR = $(SPIRV_HEADERS_DIR)/spirv/unified1/spirv.core.grammar.json
converters/spirv/grammar_tables.c: converters/spirv/grammar.py $(SPIRV_GRAMMAR)
	$(AM_V_GEN)$(MKDIR_P) $(@D) && \
		$(PYTHON) $(srcdir)/converters/spirv/grammar.py $(SPIRV_GRAMMAR) >$@.tmp && mv $@.tmp $@
