/* The OpenCSD that is installed, which need not be the version whose headers were compiled in. */
#ifndef DECODER_OPENCSD_LIBRARY_H
#define DECODER_OPENCSD_LIBRARY_H

#include <opencsd/c_api/opencsd_c_api.h>

#include "base/library.h"

/* clang-format off */
#define OPENCSD_FUNCTIONS(each) \
	each(ocsd_create_dcd_tree) \
	each(ocsd_def_errlog_init) \
	each(ocsd_destroy_dcd_tree) \
	each(ocsd_dt_add_callback_mem_acc) \
	each(ocsd_dt_attach_packet_callback) \
	each(ocsd_dt_create_decoder) \
	each(ocsd_dt_process_data) \
	each(ocsd_dt_remove_mem_acc) \
	each(ocsd_dt_set_gen_elem_outfn) \
	each(ocsd_get_version) \
	each(ocsd_get_version_str) \
	each(ocsd_pkt_str)
/* clang-format on */

/* Valid after opencsd_load. Only a sandbox calls any but the two that give the version. */
extern struct opencsd_library {
	OPENCSD_FUNCTIONS(LIBRARY_POINTER)
	void *(*set_new_handler)(void (*)(void));
} opencsd_library;

/* Fails if there is none, or if its version is not known to have the structs that we use. */
bool opencsd_load(struct error *);

/* The loaded library's minor version. */
unsigned opencsd_minor(void);

/* Older than the version that is known to take all of ETE and Armv8.1-M. */
static inline bool opencsd_is_old(void)
{
	return opencsd_minor() < 8;
}

#endif
