#include "cli/version.h"

#include <capstone/capstone.h>
#include <elfutils/version.h>
#include <opencsd/ocsd_if_version.h>
#include <zstd.h>

enum status version_show(void)
{
	struct text out = {0};
	text_printf(&out,
		    PROGRAM_NAME " " PROGRAM_VERSION "\n"
				 "built with OpenCSD %s, elfutils %d.%d, capstone %d.%d, zstd %s\n",
		    OCSD_VER_STRING, _ELFUTILS_VERSION / 1000, _ELFUTILS_VERSION % 1000,
		    CS_API_MAJOR, CS_API_MINOR, ZSTD_VERSION_STRING);
	return message_output(&out);
}
