/*
 * A thread mostly writes its own page, which is then still in its core's cache. If it is early, it
 * leaves the page to the thread whose turn it is, and goes on.
 */
#include "output/script/page_writer.h"

#include "base/file.h"
#include "base/memory.h"
#include "base/spin.h"

/* Each thread has one, which bounds the memory behind a slow reader. */
struct left_page {
	struct text text;
	bool waits;
};

struct page_writer {
	int fd;
	const char *name;
	size_t pages;
	unsigned threads;
	_Atomic bool failed;
	struct error error; /* belongs to the page whose turn it is */

	pthread_mutex_t lock; /* for changes to all below */
	pthread_cond_t turn_passed;
	_Atomic uint64_t turn;
	struct left_page *by_thread;
	struct left_page *by_page[]; /* a ring; NULL for a page that has not been left */
};

struct page_writer *page_writer_new(int fd, const char *name, size_t pages, unsigned threads)
{
	struct page_writer *writer =
	    memory_zeroed(1, sizeof *writer + pages * sizeof(struct left_page *));
	*writer =
	    (struct page_writer){fd, name, pages, threads,
				 .by_thread = memory_zeroed(threads, sizeof(struct left_page))};
	spin_lock_init(&writer->lock);
	pthread_cond_init(&writer->turn_passed, NULL);
	return writer;
}

bool page_writer_close(struct page_writer *writer, struct error *err)
{
	bool ok = !writer->failed;
	if (!ok)
		*err = writer->error;
	for (unsigned i = 0; i < writer->threads; i++)
		text_free(&writer->by_thread[i].text);
	free(writer->by_thread);
	pthread_cond_destroy(&writer->turn_passed);
	pthread_mutex_destroy(&writer->lock);
	free(writer);
	return ok;
}

bool page_writer_has_failed(const struct page_writer *writer)
{
	return writer->failed;
}

static void await_turn(struct page_writer *writer, uint64_t page)
{
	SPIN_UNTIL(writer->turn == page);
	if (writer->turn == page)
		return;
	pthread_mutex_lock(&writer->lock);
	while (writer->turn != page)
		pthread_cond_wait(&writer->turn_passed, &writer->lock);
	pthread_mutex_unlock(&writer->lock);
}

static void write_now(struct page_writer *writer, struct text *text)
{
	if (!writer->failed &&
	    !file_write(writer->fd, writer->name, text->data, text->size, &writer->error))
		writer->failed = true;
	text->size = 0;
}

void page_writer_add(struct page_writer *writer, uint64_t page, struct text *text)
{
	await_turn(writer, page);
	write_now(writer, text);
}

/* False if it is the page's turn, or the thread has left another. */
static bool leave(struct page_writer *writer, uint64_t page, struct left_page *left,
		  struct text *text)
{
	if (writer->turn == page)
		return false;
	pthread_mutex_lock(&writer->lock);
	bool leaves = writer->turn != page && !left->waits;
	if (leaves) {
		struct text empty = left->text;
		*left = (struct left_page){*text, true};
		*text = empty;
		writer->by_page[page % writer->pages] = left;
	}
	pthread_mutex_unlock(&writer->lock);
	return leaves;
}

/* Also writes the pages behind that were left. */
static void pass_turn(struct page_writer *writer)
{
	pthread_mutex_lock(&writer->lock);
	for (struct left_page **next; *(next = &writer->by_page[++writer->turn % writer->pages]);) {
		pthread_mutex_unlock(&writer->lock);
		write_now(writer, &(*next)->text);
		pthread_mutex_lock(&writer->lock);
		(*next)->waits = false;
		*next = NULL;
	}
	pthread_cond_broadcast(&writer->turn_passed);
	pthread_mutex_unlock(&writer->lock);
}

void page_writer_end(struct page_writer *writer, uint64_t page, unsigned thread, struct text *text)
{
	if (leave(writer, page, &writer->by_thread[thread], text))
		return;
	page_writer_add(writer, page, text);
	pass_turn(writer);
}
