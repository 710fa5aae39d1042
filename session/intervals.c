#include "session/intervals.h"

#include <ctype.h>

#include "base/number.h"

#define BILLION UINT64_C(1000000000)
#define WHOLE (100 * BILLION) /* 100%, as read_billionths gives it */

static bool skip(const char **at, char expected)
{
	bool found = **at == expected;
	*at += found;
	return found;
}

bool intervals_parse_numbers(interval_list *intervals, const char *at)
{
	do {
		struct interval interval;
		if (!number_read(&at, 10, &interval.first))
			return false;
		interval.last = interval.first;
		if (skip(&at, '-') &&
		    (!number_read(&at, 10, &interval.last) || interval.last < interval.first))
			return false;
		vec_push(intervals, interval);
	} while (skip(&at, ','));
	return !*at;
}

/* A decimal number with up to nine places. */
static bool read_billionths(const char **at, uint64_t *value)
{
	if (!number_read(at, 10, value) || *value >= UINT64_MAX / BILLION)
		return false;
	*value *= BILLION;
	if (skip(at, '.'))
		for (uint64_t place = BILLION / 10; place && isdigit((unsigned char)**at);
		     place /= 10)
			*value += place * (uint64_t)(*(*at)++ - '0');
	return true;
}

/* "START,STOP", with either left out, and more after a space. */
static bool parse_seconds(interval_list *intervals, const char *at)
{
	for (at += strspn(at, " "); *at; at += strspn(at, " ")) {
		struct interval interval = {0};
		if ((*at != ',' && !read_billionths(&at, &interval.first)) || !skip(&at, ','))
			return false;
		if (*at && *at != ' ' && !read_billionths(&at, &interval.last))
			return false;
		interval.last = interval.last ? interval.last : UINT64_MAX;
		if (interval.last < interval.first || (*at && *at != ' '))
			return false;
		vec_push(intervals, interval);
	}
	return intervals->count;
}

static bool read_percentage(const char **at, uint64_t *value)
{
	return read_billionths(at, value) && skip(at, '%') && *value <= WHOLE;
}

/* "10%-20%", "10%/2" for the second tenth, or "10%" for the first. */
static bool read_share(const char **at, struct interval *share)
{
	uint64_t size, slice = 1;
	if (!read_percentage(at, &size))
		return false;
	if (skip(at, '-')) {
		share->first = size;
		return read_percentage(at, &share->last) && share->first < share->last;
	}
	if (!size || (skip(at, '/') && !number_read(at, 10, &slice)) || !slice ||
	    slice > WHOLE / size)
		return false;
	*share = (struct interval){size * (slice - 1), size * slice};
	return true;
}

static uint64_t time_at(struct interval whole, uint64_t share)
{
	return whole.first +
	       (uint64_t)((__uint128_t)(whole.last - whole.first) * share / (__uint128_t)WHOLE);
}

static bool parse_shares(interval_list *intervals, const char *at, struct interval whole)
{
	do {
		struct interval share;
		if (!read_share(&at, &share))
			return false;
		/* Neighbours do not overlap, and together they hold every sample. */
		vec_push(intervals,
			 (struct interval){share.first ? time_at(whole, share.first) : 0,
					   share.last < WHOLE ? time_at(whole, share.last) - 1
							      : UINT64_MAX});
	} while (skip(&at, ','));
	return !*at;
}

/* Of the samples where there is no trace, as in perf. Records that perf made up have no time. */
static struct interval recorded_interval(const struct recording *recording)
{
	struct interval interval = {0};
	for (size_t i = 0; recording->timed && i < recording->event_count; i++) {
		if (!recording->trace_evsel && recording_event_kind(recording, i) != EVENT_SAMPLE)
			continue;
		interval.last = recording_event_moment(recording, i);
		interval.first = interval.first ? interval.first : interval.last;
	}
	return interval;
}

bool intervals_parse_times(interval_list *intervals, const char *text,
			   const struct recording *recording, struct error *err)
{
	if (!strchr(text, '%'))
		return parse_seconds(intervals, text) ||
		       fail(err, "--time %s: write START,STOP in seconds, with START first", text);
	struct interval whole = recorded_interval(recording);
	if (!whole.first)
		return fail(err, "--time %s: the records have no times to take a share of", text);
	return parse_shares(intervals, text, whole) ||
	       fail(err, "--time %s: write shares as 10%%/2 or 10%%-20%%, within 100%%", text);
}
