#include "cli/message.h"

#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "base/file.h"
#include "base/memory.h"

static void write_line(const char *prefix, const char *format, va_list arguments)
{
	struct error ignored;
	char words[2 * sizeof ignored.message];
	vsnprintf(words, sizeof words, format, arguments);

	struct text line = {0};
	text_string(&line, prefix);
	text_name(&line, words);
	text_char(&line, '\n');
	file_write(STDERR_FILENO, "standard error", line.data, line.size, &ignored);
	text_free(&line);
}

void message_say(const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	write_line(PROGRAM_NAME ": ", format, arguments);
	va_end(arguments);
}

void message_detail(const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	write_line("  ", format, arguments);
	va_end(arguments);
}

enum status message_failure(const struct error *err)
{
	message_say("%s", err->message);
	return STATUS_FAILED;
}

size_t message_terminal_width(void)
{
	struct winsize window;
	return ioctl(STDOUT_FILENO, TIOCGWINSZ, &window) ? 0 : window.ws_col;
}

enum status message_output(struct text *text)
{
	struct error err;
	bool written = file_write(STDOUT_FILENO, "standard output", text->data, text->size, &err);
	text_free(text);
	return written ? STATUS_DONE : message_failure(&err);
}

static _Atomic bool threaded;

void message_set_threaded(bool now)
{
	threaded = now;
}

/* May run on any thread, and must not allocate. */
_Noreturn void memory_exhausted(void)
{
	static atomic_flag said = ATOMIC_FLAG_INIT;
	while (atomic_flag_test_and_set(&said))
		pause();
	fputs(threaded ? PROGRAM_NAME
		  ": out of memory: allow it more, or use fewer threads with -j\n"
		       : PROGRAM_NAME ": out of memory: allow it more\n",
	      stderr);
	_exit(STATUS_FAILED);
}
