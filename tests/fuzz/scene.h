/*
 * A scene is a command line, and the file that the fuzzer's bytes go into. fuzz/scenes.py lists a
 * target's scenes in scenes.tsv, in the folder where the fuzzer runs.
 */
#ifndef FUZZ_SCENE_H
#define FUZZ_SCENE_H

#include "base/cursor.h"
#include "cli/message.h"

/* What libFuzzer calls with each input. */
int LLVMFuzzerTestOneInput(const uint8_t *, size_t); /* NOLINT(readability-identifier-naming) */

/* The first byte picks the scene, and the rest fill its file for as long as the command runs. */
enum status scene_play(struct bytes input);

/* The same, with the first byte apart. */
enum status scene_play_with(uint8_t choice, struct bytes contents);

void scene_write(const char *path, struct bytes contents);

/* Ends the run with a finding, unless the claim holds. */
#define scene_require(claim) ((claim) ? (void)0 : __builtin_trap())

#endif
