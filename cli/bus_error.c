/* All of this but bus_error_set_up runs in a signal handler, and so must not allocate. */
#include "cli/bus_error.h"

#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdatomic.h>
#include <unistd.h>

#include "base/number.h"
#include "cli/message.h"

enum {
	LINE_SIZE = PATH_MAX + 128
};

/* Control characters become question marks. */
static bool read_line(int fd, char line[LINE_SIZE])
{
	size_t size = 0;
	for (char c; size < LINE_SIZE - 1 && read(fd, &c, 1) == 1 && c != '\n';)
		line[size++] = (char)((unsigned char)c < ' ' ? '?' : c);
	line[size] = '\0';
	return size;
}

/* Asks the kernel, since libraries map files too. NULL if it does not say. */
static const char *file_at(uintptr_t address, char line[LINE_SIZE])
{
	int fd = open("/proc/self/maps", O_RDONLY | O_CLOEXEC);
	while (read_line(fd, line)) {
		const char *at = line;
		uint64_t start, end;
		if (number_read(&at, 16, &start) && *at++ == '-' && number_read(&at, 16, &end) &&
		    start <= address && address < end)
			return strchr(at, '/');
	}
	return NULL;
}

static void explain(int number, siginfo_t *info, void *context)
{
	static atomic_flag explained = ATOMIC_FLAG_INIT; /* several threads may fault at once */
	static const char words[] = " shrank or became unreadable while it was in use: "
				    "run again when nothing is writing to it\n";
	(void)context;
	if (info->si_code != BUS_ADRERR) {
		raise(number); /* with the default action, once this returns */
		signal(number, SIG_DFL);
		return;
	}
	while (atomic_flag_test_and_set(&explained))
		pause();

	char line[LINE_SIZE], message[sizeof PROGRAM_NAME ": " + LINE_SIZE + sizeof words];
	const char *path = file_at((uintptr_t)info->si_addr, line);
	char *end =
	    stpcpy(stpcpy(stpcpy(message, PROGRAM_NAME ": "), path ? path : "a file"), words);
	(void)!write(STDERR_FILENO, message, (size_t)(end - message));
	_exit(STATUS_FAILED);
}

void bus_error_set_up(void)
{
	sigaction(SIGBUS, &(struct sigaction){.sa_sigaction = explain, .sa_flags = SA_SIGINFO},
		  NULL);
}
