#ifndef CLI_HEAP_H
#define CLI_HEAP_H

/* Asks for huge pages under the first part of the heap. Call it before anything allocates much. */
void heap_set_up(void);

#endif
