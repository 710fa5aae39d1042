#include "binaries/kernel/vdso.h"

#include "base/number.h"
#include "base/text.h"
#include "binaries/elf/objfile_symbols.h"
#include "binaries/kernel/kernel.h"
#include "binaries/kernel/running.h"
#include "binaries/search/found_files.h"

/* The notes that Linux puts in its vDSO. */
enum {
	NOTE_VERSION_CODE = 0,
	NOTE_BUILD_SALT = 0x100,
};

/* How well a vDSO fits the recording. */
enum fit {
	FIT_NONE,
	FIT_PLAUSIBLE, /* nothing speaks against it */
	FIT_CERTAIN,
};

struct vdso_search {
	struct image *image;
	const char *start_symbol, *end_symbol; /* of its bytes in the kernel */
	struct search_failure *failure;
	struct objfile *found;
	enum fit fit;
	bool has_rival; /* another build fits as well as the one that was found */
};

/* Distributions give "6.1.0-18" as the release of 6.1.76. The code's last part stops at 255. */
static bool is_version_of(struct bytes note, const char *release)
{
	struct cursor in = cursor_over(note, 0);
	uint32_t code = cursor_u32(&in);
	uint64_t major, minor, patch;
	if (!cursor_ok(&in) || !number_read(&release, 10, &major) || *release++ != '.' ||
	    !number_read(&release, 10, &minor) || *release++ != '.' ||
	    !number_read(&release, 10, &patch))
		return true;
	return major == code >> 16 && minor == (code >> 8 & 0xff) &&
	       (!patch || MIN(patch, 0xff) == (code & 0xff));
}

static enum fit fit_of(const struct image *image, const struct objfile *file, struct error *why)
{
	const char *release = image->context->options.os_release;
	if (!objfile_is_arm(file) || !objfile_has_code(file)) {
		error_set(why, "the one in %s holds no code for Arm", file->path);
		return FIT_NONE;
	}
	if (image->recorded_id.size) {
		error_set(why, "the one in %s has build-id %s", file->path,
			  build_id_text(&file->build_id).hex);
		return build_id_equal(&image->recorded_id, &file->build_id) ? FIT_CERTAIN
									    : FIT_NONE;
	}
	error_set(why, "the one in %s is not that of Linux %s", file->path,
		  release ? release : "as it ran");
	if (file->contents.size > image->size ||
	    image->is_compat != (file->header.e_machine == EM_ARM) ||
	    (release && !is_version_of(objfile_note(file, "Linux", NOTE_VERSION_CODE), release)))
		return FIT_NONE;
	/* Debian and Fedora salt the build with its release. */
	struct cursor salt = cursor_over(objfile_note(file, "Linux", NOTE_BUILD_SALT), 0);
	return release && !strcmp(cursor_string(&salt), release) ? FIT_CERTAIN : FIT_PLAUSIBLE;
}

/* Takes the file, which may be NULL, and keeps the best. True if there is one by now. */
static bool consider(struct vdso_search *search, struct objfile *file)
{
	struct error why;
	enum fit fit = file ? fit_of(search->image, file, &why) : FIT_NONE;
	if (file && !fit && search->failure->state == IMAGE_NOT_FOUND)
		*search->failure = (struct search_failure){IMAGE_WRONG_BUILD_ID, why};
	if (fit > search->fit) {
		objfile_free(search->found);
		search->found = file;
		search->fit = fit;
		search->has_rival = false;
		return true;
	}
	if (fit && search->found && fit == search->fit &&
	    !build_id_equal(&file->build_id, &search->found->build_id))
		search->has_rival = true;
	objfile_free(file);
	return search->found;
}

static bool from_kcore(struct vdso_search *search)
{
	struct text copy = {0};
	const char *path = kernel_files_read(kernel_files(search->image->context->kernel),
					     search->start_symbol, search->end_symbol, &copy);
	return path && consider(search, objfile_adopt(path, &copy));
}

static bool accept_vmlinux(const char *path, void *context)
{
	struct vdso_search *search = context;
	struct build_id wanted = kernel_build_id(search->image->context->kernel);
	struct error ignored;
	bool absent;
	uint64_t start, end;
	struct text copy = {0};
	struct objfile *file = objfile_open(path, &absent, &ignored);
	bool found = file && (!wanted.size || build_id_equal(&wanted, &file->build_id)) &&
		     objfile_symbols_address(file, search->start_symbol, &start) &&
		     objfile_symbols_address(file, search->end_symbol, &end) &&
		     objfile_read(file, start, end - start, &copy) &&
		     consider(search, objfile_adopt(path, &copy));
	objfile_free(file);
	return found;
}

static bool from_vmlinux(struct vdso_search *search)
{
	const struct image_context *context = search->image->context;
	struct search vmlinux = {&context->options, SEARCH_VMLINUX,
				 .build_id = kernel_build_id(context->kernel), .not_packed = true};
	return search->image->from_vmlinux = search_paths(&vmlinux, accept_vmlinux, search);
}

static bool from_this_process(struct vdso_search *search)
{
	const struct image_context *context = search->image->context;
	struct build_id id = kernel_build_id(context->kernel);
	if (id.size ? !running_has_build_id(&id)
		    : !running_has_release(context->options.os_release))
		return false;
	struct bytes own = running_vdso();
	struct text copy = {0};
	text_add(&copy, own.data, own.size);
	return consider(search, objfile_adopt("/proc/self/mem", &copy));
}

static bool accept_file(const char *path, void *context)
{
	struct error ignored;
	bool absent;
	return consider(context, objfile_open(path, &absent, &ignored));
}

static bool consider_cached(const char *path, void *context)
{
	accept_file(path, context);
	return false;
}

/* The cache may hold the vDSOs of many kernels. */
static bool from_cache(struct vdso_search *search)
{
	const struct image_context *context = search->image->context;
	struct search cached = {&context->options, SEARCH_CACHED_VDSO, .not_packed = true};
	struct search_failure before = *search->failure;
	search_paths(&cached, consider_cached, search);
	*search->failure = before; /* those of other kernels are no near misses */
	if (search->has_rival) {
		*search->failure = (struct search_failure){
		    IMAGE_WRONG_BUILD_ID, {"several builds in the build-id cache could be it"}};
		objfile_free(search->found);
		return false;
	}
	if (search->fit == FIT_PLAUSIBLE)
		notes_add_cause(context->notes, CAUSE_NO_VDSO,
				"%s stands in for [vdso], but may be another build",
				search->found->path);
	return search->found;
}

struct objfile *vdso_find(struct image *image, struct search_failure *failure)
{
	struct vdso_search search = {
	    .image = image,
	    .start_symbol = image->is_compat ? "vdso32_start" : "vdso_start",
	    .end_symbol = image->is_compat ? "vdso32_end" : "vdso_end",
	    .failure = failure,
	};
	struct search linked = image_search(image);
	linked.goal = SEARCH_LINKED_VDSO;
	linked.not_packed = true;
	image->from_vmlinux = search_paths(&linked, accept_file, &search);
	if (!search.found && !from_kcore(&search) && !from_this_process(&search) &&
	    !from_vmlinux(&search) && !from_cache(&search))
		return NULL;
	failure->state = IMAGE_READY;
	struct search asked = image_search(image);
	if (image->from_vmlinux)
		asked.goal = SEARCH_LINKED_VDSO;
	found_files_add_bytes(&asked, search.found->path, search.found->contents);
	return search.found;
}
