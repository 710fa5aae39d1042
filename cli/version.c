#include "cli/version.h"

#include <capstone/capstone.h>
#include <elfutils/libdwfl.h>
#include <opencsd/c_api/opencsd_c_api.h>
#include <zstd.h>

#include "base/library.h"

static bool add_opencsd(struct text *out, struct error *err)
{
	static const char *const names[] = {"ocsd_get_version_str", NULL};
	__typeof__(ocsd_get_version_str) *version;
	if (!library_load(LIBRARY_SONAME("opencsd_c_api", 1), names, &version, err))
		return false;
	text_string(out, version());
	if (strcmp(version(), OCSD_VER_STRING) != 0)
		text_string(out, " (built with " OCSD_VER_STRING ")");
	return true;
}

static bool add_capstone(struct text *out, struct error *err)
{
	static const char *const names[] = {"cs_version", NULL};
	__typeof__(cs_version) *version;
	if (!library_load(LIBRARY_SONAME("capstone", CS_API_MAJOR), names, &version, err))
		return false;
	int major, minor;
	version(&major, &minor);
	text_printf(out, "%d.%d", major, minor);
	return true;
}

static void add_loaded(struct text *out, const char *name,
		       bool (*add_version)(struct text *, struct error *))
{
	struct error err;
	text_printf(out, "%s ", name);
	if (!add_version(out, &err))
		text_printf(out, "is missing: %s", err.message);
	text_char(out, '\n');
}

enum status version_show(void)
{
	struct text out = {0};
	text_string(&out, PROGRAM_NAME " " PROGRAM_VERSION "\n");
	add_loaded(&out, "OpenCSD", add_opencsd);
	add_loaded(&out, "capstone", add_capstone);
	text_printf(&out, "elfutils %s\nzstd %s\n", dwfl_version(NULL), ZSTD_versionString());
	return message_output(&out);
}
