#ifndef CLI_ALLOCATOR_H
#define CLI_ALLOCATOR_H

/*
 * Asks for huge pages under the first part of the heap and, under ulimit -v, reserves the stack.
 * Call it before anything allocates much.
 */
void allocator_set_up(void);

#endif
