#include "decoder/opencsd/library.h"

#include <pthread.h>

#include "base/memory.h"

/* OCSD_VER_MAJOR is in hexadecimal, so it cannot name the file. */
#define OPENCSD_MAJOR 1
_Static_assert(OCSD_VER_MAJOR == OPENCSD_MAJOR, "OpenCSD 1.x is needed");

/*
 * OpenCSD changes its structs without changing its soname. We use only members that come before
 * any change since 1.3, and these tests hold each header that we are built with to that.
 */
_Static_assert(offsetof(ocsd_etmv4_i_pkt, exception_info) == 100, "the packet has changed");
_Static_assert(offsetof(ocsd_generic_trace_elem, num_instr_range) == 72, "the element has changed");
_Static_assert(offsetof(ocsd_etmv3_pkt, atom) == 68, "the ETMv3 packet has changed");
_Static_assert(offsetof(ocsd_ptm_pkt, i_sync_reason) == 60, "the PTM packet has changed");
_Static_assert(OCSD_GEN_TRC_ELEM_MEMTRANS == 16, "the elements have been renumbered");

enum {
	OLDEST_MINOR = 3,
	NEWEST_MINOR = MAX(8, OCSD_VER_MINOR),
};

struct opencsd_library opencsd_library;

unsigned opencsd_minor(void)
{
	return opencsd_library.ocsd_get_version() >> 8 & 0xff;
}

bool opencsd_load(struct error *err)
{
	/* The last is std::set_new_handler. */
	static const char *const names[] = {
	    OPENCSD_FUNCTIONS(LIBRARY_NAME) "_ZSt15set_new_handlerPFvvE", NULL};
	static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
	static bool loaded;
	pthread_mutex_lock(&lock);
	bool ok = loaded = loaded || library_load(LIBRARY_SONAME("opencsd_c_api", OPENCSD_MAJOR),
						  names, &opencsd_library, err);
	pthread_mutex_unlock(&lock);
	if (!ok)
		return false;
	const char *version = opencsd_library.ocsd_get_version_str();
	if (opencsd_minor() < OLDEST_MINOR)
		return fail(err, "OpenCSD %s is too old: install 1.%d or later", version,
			    OLDEST_MINOR);
	return opencsd_minor() <= NEWEST_MINOR ||
	       fail(err, "OpenCSD %s is newer than this build knows: build again with its headers",
		    version);
}
