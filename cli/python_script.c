#include "cli/python_script.h"

#include <errno.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/text.h"
#include "base/vec.h"
#include "output/python/feed.h"

#define PYTHON "python3"

/* -c puts the current folder on the path, where any json.py would stand in for the real one. */
#define BOOTSTRAP "import sys; sys.path[:] = filter(None, sys.path); exec(sys.argv.pop(1))"

/* Of --itrace. A script may ask for these events, of which CoreSight trace has none. */
#define INTEL_PT_LETTERS "xwpoI"

/* What perf gives its scripts as PERF_BUILDID_DIR. */
static const char *buildid_dir(const struct image_options *images, struct text *path)
{
	const char *root = images->symfs ? images->symfs : getenv("HOME");
	if (images->buildid_dir)
		return images->buildid_dir;
	text_printf(path, "%s/.debug", root ? root : ".");
	return text_terminated(path);
}

static int spawn(struct python_script *script, char **arguments,
		 const struct session_options *options, int socket)
{
	char number[16];
	snprintf(number, sizeof number, "%d", socket);
	struct text cache = {0};
	const char *own[] = {PYTHON,
			     "-c",
			     BOOTSTRAP,
			     python_runner,
			     number,
			     itrace_chooses_samples(&options->itrace) ? "1" : "0",
			     buildid_dir(&options->images, &cache),
			     script->path};
	VEC(const char *) words = {0};
	for (size_t i = 0; i < COUNT_OF(own); i++)
		vec_push(&words, own[i]);
	do
		vec_push(&words, *arguments);
	while (*arguments++);

	posix_spawn_file_actions_t actions;
	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_adddup2(&actions, socket, socket); /* keeps it open */
	signal(SIGCHLD, SIG_DFL); /* if the parent ignores it, there is no status to wait for */
	int cause =
	    posix_spawnp(&script->child, PYTHON, &actions, NULL, (char **)words.items, environ);
	posix_spawn_file_actions_destroy(&actions);
	vec_free(&words);
	text_free(&cache);
	return cause;
}

static bool read_answer(struct python_script *script, struct itrace *itrace, struct error *err)
{
	struct text answer = {0};
	for (char c; read(script->socket, &c, 1) == 1 && c != '\n';)
		if (!strchr(INTEL_PT_LETTERS, c))
			text_char(&answer, c);
	script->ended = !answer.size;
	script->takes_switches = answer.size && answer.data[0] == '1';
	struct error cause;
	bool ok = answer.size <= 1 || itrace_parse(itrace, text_terminated(&answer) + 1, &cause) ||
		  fail(err, "%s asks for --itrace=%s: %s; give --itrace yourself", script->path,
		       answer.data + 1, cause.message);
	text_free(&answer);
	return ok;
}

bool python_script_start(struct python_script *script, const char *path, char **arguments,
			 struct session_options *options, struct error *err)
{
	static const char language[] = "python:";
	const char *ending = strrchr(path, '.');
	if (!strncasecmp(path, language, strlen(language)))
		path += strlen(language);
	else if (!strncasecmp(path, "perl:", strlen("perl:")) || (ending && !strcmp(ending, ".pl")))
		return fail(err, "%s is a Perl script: only Python is supported", path);

	int ends[2];
	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends))
		return fail(err, "cannot run %s: %s", path, strerror(errno));
	*script = (struct python_script){.path = path, .socket = ends[0]};
	int cause = spawn(script, arguments, options, ends[1]);
	close(ends[1]);
	if (cause) {
		close(ends[0]);
		return fail(err, "cannot start " PYTHON " to run %s (%s): install it", path,
			    strerror(cause));
	}
	return read_answer(script, &options->itrace, err) ||
	       python_script_finish(script, false, err);
}

bool python_script_finish(struct python_script *script, bool ok, struct error *err)
{
	int status = 0;
	shutdown(script->socket, SHUT_WR);
	waitpid(script->child, &status, 0);
	close(script->socket);
	if (!ok || !status)
		return ok;
	if (WIFEXITED(status))
		return fail(err, "%s failed with status %d", script->path, WEXITSTATUS(status));
	if (WTERMSIG(status) == SIGPIPE)
		raise(SIGPIPE);
	return fail(err, "%s was killed: %s", script->path, strsignal(WTERMSIG(status)));
}
