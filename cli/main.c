#include <signal.h>

#include "cli/allocator.h"
#include "cli/bus_error.h"
#include "cli/command.h"
#include "cli/help.h"
#include "cli/version.h"

static void set_up_signals(void)
{
	/* `| head` must end the run quietly, whatever the parent did with the signal. */
	sigset_t broken_pipe;
	sigemptyset(&broken_pipe);
	sigaddset(&broken_pipe, SIGPIPE);
	signal(SIGPIPE, SIG_DFL);
	sigprocmask(SIG_UNBLOCK, &broken_pipe, NULL);

	/* A limit on file size is then an error to report, like a full disk. */
	signal(SIGXFSZ, SIG_IGN);
	bus_error_set_up();
}

static enum status show_help(const char *name)
{
	if (!name)
		return help_show_program();
	const struct command *command = command_find(name);
	if (command)
		return help_show_command(command);
	message_say("there is no command %s: see --help", name);
	return STATUS_FAILED;
}

static enum status dispatch(int argc, char **argv)
{
	const char *first = argc > 1 ? argv[1] : "";
	if (!strcmp(first, "--version") || !strcmp(first, "-V"))
		return version_show();
	if (!strcmp(first, "--help") || !strcmp(first, "-h") || !strcmp(first, "help"))
		return show_help(argv[2]);
	const struct command *command = command_find(first);
	if (command)
		return command_run(command, argc - 1, argv + 1);
	return command_run(command_table[0], argc, argv);
}

int main(int argc, char **argv)
{
	allocator_set_up();
	set_up_signals();
	return (int)dispatch(argc, argv);
}
