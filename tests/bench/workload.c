/* The program that is recorded when there is no ../shared. It formats, sorts and searches. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
	COUNT = 3000,
	LENGTH = 32,
};

static int compare(const void *a, const void *b)
{
	return strcmp(a, b);
}

int main(void)
{
	static char words[COUNT][LENGTH];
	unsigned seed = 1;
	for (int i = 0; i < COUNT; i++) {
		seed = seed * 1103515245 + 12345;
		snprintf(words[i], LENGTH, "%x-%.3f", seed >> 16, seed / 7e6);
	}
	qsort(words, COUNT, LENGTH, compare);
	int found = 0;
	for (int i = 0; i < COUNT; i++)
		found += bsearch(words[i], words, COUNT, LENGTH, compare) != NULL;
	return found != COUNT;
}
