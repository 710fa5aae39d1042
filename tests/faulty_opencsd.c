/*
 * Stands in for libopencsd_c_api, and passes each call on to the one at $REAL_OPENCSD. It gives
 * $VERSION as its own, and fails in the way that $FAULT names when it comes to the byte $TRIGGER.
 */
#include <dlfcn.h>
#include <signal.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

typedef uintptr_t word;
typedef word function(word, word, word, word, word, word);

static function *real(const char *name)
{
	function *found;
	void *symbol = dlsym(dlopen(getenv("REAL_OPENCSD"), RTLD_LAZY), name);
	memcpy(&found, &symbol, sizeof found);
	return found;
}

#define PASS_ON(name)                                                                              \
	word name(word a, word b, word c, word d, word e, word f)                                  \
	{                                                                                          \
		return real(#name)(a, b, c, d, e, f);                                              \
	}

PASS_ON(ocsd_create_dcd_tree)
PASS_ON(ocsd_def_errlog_init)
PASS_ON(ocsd_destroy_dcd_tree)
PASS_ON(ocsd_dt_add_callback_mem_acc)
PASS_ON(ocsd_dt_attach_packet_callback)
PASS_ON(ocsd_dt_create_decoder)
PASS_ON(ocsd_dt_remove_mem_acc)
PASS_ON(ocsd_dt_set_gen_elem_outfn)
PASS_ON(ocsd_pkt_str)

const char *ocsd_get_version_str(void)
{
	const char *version = getenv("VERSION");
	return version ? version : "1.3.0";
}

uint32_t ocsd_get_version(void)
{
	return 1 << 16 | (uint32_t)strtoul(ocsd_get_version_str() + strlen("1."), NULL, 10) << 8;
}

static void fail(const char *how)
{
	if (!strcmp(how, "abort"))
		abort();
	if (!strcmp(how, "exit"))
		_exit(1);
	while (!strcmp(how, "block"))
		pause();
	for (volatile int spins = !strcmp(how, "spin"); spins;)
		continue;
	raise(!strcmp(how, "kill") ? SIGKILL : SIGSEGV);
}

word ocsd_dt_process_data(word tree, word operation, word index, uint32_t size, const uint8_t *data,
			  uint32_t *taken)
{
	const char *fault = getenv("FAULT"), *trigger = getenv("TRIGGER");
	const uint8_t *at =
	    fault && trigger && size ? memchr(data, (int)strtol(trigger, NULL, 0), size) : NULL;
	if (at && at == data)
		fail(fault);
	return real(__func__)(tree, operation, index, at ? (word)(at - data) : size, (word)data,
			      (word)taken);
}
