/* Reading a mapped file raises SIGBUS once the file has shrunk, or if its disk fails. */
#ifndef CLI_BUS_ERROR_H
#define CLI_BUS_ERROR_H

/* From now on that names the file, and exits with STATUS_FAILED. */
void bus_error_set_up(void);

#endif
