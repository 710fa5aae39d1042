/* The lcov format of export and merge. */
#include "output/export/lcov.h"

#include "output/export/export.h"

struct lcov {
	struct export_job *job;
	struct binary_choice choice;
	struct coverage coverage;
	struct names passed_over;
	struct names without_lines; /* of the recording that is being added */
	bool lacked_lines;
};

static void *start(struct export_job *job)
{
	struct lcov *lcov = memory_zeroed(1, sizeof *lcov);
	lcov->job = job;
	lcov->choice = binary_choice_parse(job->binary);
	return lcov;
}

static bool wanted(void *context, struct image *image)
{
	struct lcov *lcov = context;
	struct build_id id = image_build_id(image);
	if (!image_file(image))
		return false;
	if (!binary_choice_matches(&lcov->choice, image_name(image), build_id_text(&id).hex))
		names_number(&lcov->passed_over, image_name(image));
	else if (!image_has_lines(image))
		names_number(&lcov->without_lines, image_name(image));
	else
		return true;
	return false;
}

static bool add_trace(void *profile, const struct session *session, struct error *err)
{
	(void)err;
	struct lcov *lcov = profile;
	struct instruction_counts counts = instruction_counts_read(session, wanted, lcov);
	vec_each (binary, &counts.binaries) {
		coverage_add_binary(&lcov->coverage, binary);
		if (binary->isa.count)
			notes_add(session->notes, "%s is AArch32 code: its branches are not listed",
				  image_name(binary->image));
	}
	instruction_counts_free(&counts);
	binary_note_no_lines(session, &lcov->without_lines, "coverage");
	lcov->lacked_lines |= lcov->without_lines.list.count > 0;
	names_free(&lcov->without_lines);
	return true;
}

static bool add_saved(void *profile, struct saved *saved, struct error *err)
{
	struct lcov *lcov = profile;
	if (lcov->choice.words)
		return fail(err, "--binary does not apply: lcov profiles name only source files");
	return lcov_read(&lcov->coverage, saved, err);
}

static bool finish(void *profile, struct error *err)
{
	struct lcov *lcov = profile;
	lcov_write(&lcov->coverage, &lcov->job->out);
	if (lcov->job->out.size)
		return true;
	if (lcov->lacked_lines)
		return fail(err, "no profile was written: no binary that was counted has line "
				 "information");
	return binary_choice_explain_nothing(&lcov->choice, &lcov->passed_over, lcov->job->remedy,
					     err);
}

static void release(void *profile)
{
	struct lcov *lcov = profile;
	coverage_free(&lcov->coverage);
	names_free(&lcov->passed_over);
	free(lcov);
}

const struct export_format lcov_format = {
    .name = "lcov",
    .summary = "line, function and branch coverage, for genhtml",
    .takes_binary = true,
    .start = start,
    .add_trace = add_trace,
    .recognises = lcov_recognises,
    .add_saved = add_saved,
    .finish = finish,
    .free = release,
};
