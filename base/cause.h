/*
 * Why a result is short, or may be wrong. The layers that find this out report one of these, in
 * an image or a note, and session/remedy.c has the remedy for each.
 */
#ifndef BASE_CAUSE_H
#define BASE_CAUSE_H

enum cause {
	CAUSE_NONE,
	CAUSE_NO_FILE,
	CAUSE_WRONG_FILE,
	CAUSE_FILE_UNCHECKED, /* one stands in for a deleted file that has no recorded build-id */
	CAUSE_NO_VDSO,
	CAUSE_ANONYMOUS_CODE,
	CAUSE_NO_KERNEL,
	CAUSE_WRONG_VMLINUX,
	CAUSE_STRIPPED_VMLINUX,
	CAUSE_KERNEL_ADDRESS_UNKNOWN,
	CAUSE_KERNEL_GENERATED_CODE,
	CAUSE_LATE_KERNEL_CODE, /* generated after kcore was copied */
	CAUSE_NO_MODULE,
	CAUSE_MODULE_LAYOUT_UNKNOWN,
	CAUSE_MODULE_VENEERS,
	CAUSE_UNSAVED_TRACE,
	CAUSE_LOST_RECORDS,
	CAUSE_NO_CONTEXT_IDS,
	CAUSE_CONTEXT_IDS_WITHHELD, /* the recording asked for them */
	CAUSE_NO_TIMESTAMPS,
	CAUSE_TIMESTAMPS_SAY_TOO_LITTLE,
	CAUSE_PER_THREAD,
	CAUSE_TIMES_FROM_RECORDS,
	CAUSE_NOTHING_COUNTED,
	CAUSE_COUNT,
};

#endif
