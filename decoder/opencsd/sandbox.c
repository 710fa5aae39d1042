#include "decoder/opencsd/sandbox.h"

#include <errno.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/sanitizer.h"

/*
 * A hang is measured in CPU time, so that a busy machine is not taken for one. Each tick counts a
 * little even if the child used none, which ends one that is blocked after five seconds.
 */
enum {
	HANG_MS = 1000,
	TICK_MS = 50,
	LEAST_MS_PER_TICK = 10,
	WAITING = -1,
};

/* Only a child changes these. */
const struct sandbox sandbox_parent = {.socket = 0};
volatile sig_atomic_t sandbox_stalled_ms;
static void (*report_failure)(void);

/* Another process may have inherited the socket, so closing it would not do. */
static _Noreturn void leave(void)
{
	shutdown(sandbox_parent.socket, SHUT_RDWR);
	_exit(0);
}

static void on_fault(int number)
{
	(void)number;
	report_failure();
	leave();
}

#if SANITIZED
/* ASan calls it before it reports. In a child, what it has found is one more kind of crash. */
void __asan_on_error(void); /* NOLINT(bugprone-reserved-identifier) */
__attribute__((visibility("default"))) void __asan_on_error(void)
{
	if (report_failure)
		on_fault(SIGABRT);
}
#endif

static void on_tick(int number)
{
	static int64_t before;
	struct timespec used;
	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
	int64_t now = used.tv_sec * 1000 + used.tv_nsec / 1000000;
	if (sandbox_stalled_ms != WAITING)
		sandbox_stalled_ms += (int)MIN(MAX(now - before, LEAST_MS_PER_TICK), TICK_MS);
	before = now;
	if (sandbox_stalled_ms > HANG_MS)
		on_fault(number);
}

/* Every other signal stays blocked, so none of the parent's handlers runs here. */
static void catch_signals(void)
{
	static const int caught[] = {SIGALRM, SIGSEGV, SIGBUS, SIGABRT, SIGILL, SIGFPE, SIGTRAP};
	struct sigaction action = {.sa_flags = SA_RESTART};
	sigset_t unblocked;
	sigfillset(&action.sa_mask);
	sigemptyset(&unblocked);
	for (size_t i = 0; i < COUNT_OF(caught); i++) {
		action.sa_handler = caught[i] == SIGALRM ? on_tick : on_fault;
		sigaction(caught[i], &action, NULL);
		sigaddset(&unblocked, caught[i]);
	}
	sigprocmask(SIG_UNBLOCK, &unblocked, NULL);
	struct timeval tick = {.tv_usec = TICK_MS * 1000L};
	setitimer(ITIMER_REAL, &(struct itimerval){tick, tick}, NULL);
}

static _Noreturn void run_child(int socket, void (*serve)(void), void (*on_failure)(void))
{
	report_failure = on_failure;
	dup2(socket, sandbox_parent.socket);
	closefrom(sandbox_parent.socket + 1);
	setrlimit(RLIMIT_CORE, &(struct rlimit){0});
	prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0); /* it touches too little to clear huge pages */
	catch_signals();
	serve();
	leave();
}

bool sandbox_start(struct sandbox *sandbox, void (*serve)(void), void (*on_failure)(void),
		   struct error *err)
{
	int ends[2];
	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends))
		return fail(err, "cannot make a socket: %s", strerror(errno));
	sigset_t all, before;
	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &before);
	*sandbox = (struct sandbox){fork(), ends[0]};
	if (!sandbox->pid)
		run_child(ends[1], serve, on_failure);
	bool started = sandbox->pid > 0 || fail(err, "cannot start a process: %s", strerror(errno));
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	close(ends[1]);
	if (!started)
		close(ends[0]);
	return started;
}

void sandbox_stop(struct sandbox *sandbox)
{
	shutdown(sandbox->socket, SHUT_RDWR);
	close(sandbox->socket);
	while (waitpid(sandbox->pid, NULL, 0) < 0 && errno == EINTR)
		continue;
}

static void set_waiting(const struct sandbox *sandbox, bool waiting)
{
	if (sandbox == &sandbox_parent)
		sandbox_stalled_ms = waiting ? WAITING : 0;
}

bool sandbox_send(const struct sandbox *sandbox, struct bytes head, struct bytes tail)
{
	struct iovec parts[] = {{(void *)head.data, head.size}, {(void *)tail.data, tail.size}};
	set_waiting(sandbox, true);
	while (parts[0].iov_len || parts[1].iov_len) {
		struct msghdr message = {.msg_iov = parts, .msg_iovlen = COUNT_OF(parts)};
		ssize_t sent = sendmsg(sandbox->socket, &message, MSG_NOSIGNAL);
		if (sent < 0 && errno != EINTR)
			break;
		for (struct iovec *part = parts; sent > 0; part++) {
			size_t size = MIN((size_t)sent, part->iov_len);
			if (size)
				*part = (struct iovec){(char *)part->iov_base + size,
						       part->iov_len - size};
			sent -= (ssize_t)size;
		}
	}
	set_waiting(sandbox, false);
	return !parts[0].iov_len && !parts[1].iov_len;
}

size_t sandbox_receive(const struct sandbox *sandbox, void *buffer, size_t least, size_t most)
{
	size_t size = 0;
	set_waiting(sandbox, true);
	while (size < least) {
		ssize_t got = read(sandbox->socket, (char *)buffer + size, most - size);
		if (got > 0)
			size += (size_t)got;
		else if (!got || errno != EINTR)
			break;
	}
	set_waiting(sandbox, false);
	return size < least ? 0 : size;
}
