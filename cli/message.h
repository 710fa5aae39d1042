/* What the program says on standard error, and how it exits. */
#ifndef CLI_MESSAGE_H
#define CLI_MESSAGE_H

#include "base/text.h"

#define PROGRAM_NAME "etmdecode"

enum status {
	STATUS_DONE = 0,   /* even with reported loss */
	STATUS_FOUND = 1,  /* --strict met loss, or a comparison found a difference */
	STATUS_FAILED = 2, /* bad usage, or input or output that cannot be used */
};

/* One line, after the program's name. Control characters are made visible. */
void message_say(const char *format, ...) PRINTF_LIKE(1);

/* An indented line that belongs to the message before it. */
void message_detail(const char *format, ...) PRINTF_LIKE(1);

/* Says it, and is STATUS_FAILED. */
enum status message_failure(const struct error *);

/* Whether fewer threads would be a remedy if memory ran out now. */
void message_set_threaded(bool);

/* In columns; 0 if standard output is no terminal. */
size_t message_terminal_width(void);

/* Writes a command's whole result to standard output, and frees the text. */
enum status message_output(struct text *);

#endif
