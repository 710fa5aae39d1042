/*
 * The deformatter's hot loops, in vector code. A steady frame holds one source's data, and at most
 * restates that source's ID once, as a formatter does every few frames. Nearly all frames are
 * steady. Each function stops at the first that is not.
 */
#ifndef DECODER_PROTOCOL_STEADY_FRAMES_H
#define DECODER_PROTOCOL_STEADY_FRAMES_H

#include "base/cursor.h"

/* Gives the size of the frames that it passed, and how many of them restate the ID. */
size_t steady_frames_count(struct bytes frames, uint8_t id, uint64_t *restated);

/* Copies the data until *out reaches `full`, and may write 16 bytes more. Gives where it stopped.
 */
const uint8_t *steady_frames_copy(const uint8_t *at, const uint8_t *end, uint8_t id, uint8_t **out,
				  const uint8_t *full);

/* Passes over frames that neither switch to the ID nor can be a sync. */
const uint8_t *steady_frames_skip(const uint8_t *at, const uint8_t *end, uint8_t id);

#endif
