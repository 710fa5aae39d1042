#include "cli/command.h"

#include <unistd.h>

#include "cli/help.h"

extern const struct command script_command, info_command, maps_command;
extern const struct command report_command, export_command, merge_command;
extern const struct command inject_command, calls_command, latency_command;
extern const struct command check_command, diff_command, dump_command, pack_command;

const struct command *const command_table[] = {
    &script_command,  &info_command,
    &maps_command,    &calls_command,
    &latency_command, &report_command,
    &export_command,  &merge_command,
    &inject_command,  &check_command,
    &diff_command,    &dump_command,
    &pack_command,    NULL,
};

const struct command *command_find(const char *name)
{
	for (const struct command *const *command = command_table; *command; command++)
		if (!strcmp((*command)->name, name))
			return *command;
	return NULL;
}

static bool check_operands(struct operands operands, struct error *err)
{
	for (size_t i = 0; i < operands.count; i++)
		if (command_find(operands.items[i]) && access(operands.items[i], F_OK))
			return fail(err,
				    "the command %s must come first, before any option or file",
				    operands.items[i]);
	return true;
}

enum status command_run(const struct command *command, int argc, char **argv)
{
	struct error err;
	struct operands operands;
	bool help;
	enum status status;
	void *settings = memory_zeroed(1, command->settings_size);
	if (!option_parse(command->name, command->options, settings, argc, argv, &operands, &help,
			  &err) ||
	    (!help && !check_operands(operands, &err)))
		status = message_failure(&err);
	else if (help)
		status = help_show_command(command);
	else
		status = command->run(settings, operands);
	free(settings);
	return status;
}

bool command_refuse_raw_trace(void *unused, const char *value, struct error *err)
{
	(void)unused, (void)value;
	return fail(err,
		    "use " PROGRAM_NAME " dump, which lists the records and the trace's packets");
}
