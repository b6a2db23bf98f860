/* Text for people. Whatever comes from a file name, a shader or a client goes through here before
 * it reaches a terminal. */
#ifndef CLI_TEXT_H
#define CLI_TEXT_H

#include "common/buffer.h"
#include "common/error.h"
#include "common/json/json.h"

#include <jansson.h>
#include <stdio.h>

/* Appends with control characters, direction overrides and invalid UTF-8 as \xNN, and returns the
 * width in columns. `keep_lines` lets newlines and tabs through. */
size_t text_append_safe(struct buffer *out, struct span text, bool keep_lines);
/* Prints what text_append_safe gives, without lines. NULL prints nothing. */
void print_safe(const char *text);
/* Says which of several files the next lines are about. */
void print_file_heading(const char *path);
/* Prints a shader's text: as it is, unless standard output is a terminal. */
void print_code(struct span code);
/* "shadercache: SUBJECT: MESSAGE" on standard error. `subject` may be NULL. */
void print_error(const char *subject, const char *message);
/* One line; indented instead on a terminal, if `may_indent`. */
void print_json(const json_t *value, bool may_indent);
/* False if anything could not be written to standard output. The message is empty if its reader
 * has merely gone. */
bool flush_output(struct error *error);
bool output_is_terminal(void);

/* An object's member, or 0, "" or false if it has none of that type. */
uint64_t number_at(const json_t *object, const char *name);
const char *string_at(const json_t *object, const char *name);
bool is_true_at(const json_t *object, const char *name);

/* Both keep a NUL after the text. The second writes for people: "a, b", "set=0 binding=1". */
void append_json(struct buffer *text, const json_t *value, size_t flags);
void append_plain(struct buffer *text, json_t *value);

#endif
