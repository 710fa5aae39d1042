#include "decoder/parallel/accounts.h"

static void add_loss(struct accounts *accounts, const struct loss *loss)
{
	struct table_entry *place =
	    table_insert(&accounts->places, (uintptr_t)loss->image, loss->cause);
	if (!place->number) {
		vec_push(&accounts->losses,
			 (struct loss){.cause = loss->cause, .image = loss->image});
		place->number = accounts->losses.count;
	}
	loss_add(&accounts->losses.items[place->number - 1], loss);
}

void accounts_open(struct accounts *accounts, const struct plan *plan)
{
	*accounts = (struct accounts){.plan = plan,
				      .ledger = {.total = plan->total,
						 .padding = plan->padding,
						 .unsaved = plan->unsaved,
						 .unmeasured = plan->unmeasured},
				      .done = plan->padding};
	for (enum loss_cause cause = 0; cause < LOSS_CAUSE_COUNT; cause++) {
		struct loss loss = plan->losses[cause];
		loss.cause = cause;
		accounts->done += loss.bytes;
		if (loss.count)
			add_loss(accounts, &loss);
	}
}

void accounts_close(struct accounts *accounts)
{
	vec_free(&accounts->losses);
	vec_free(&accounts->sorted);
	table_free(&accounts->places);
}

void accounts_add(struct accounts *accounts, const struct job *job)
{
	const struct batch *batch = &job->batch;
	accounts->done += job->accounted;
	accounts->ledger.decoded += job->accounted - batch->padding;
	accounts->ledger.padding += batch->padding;
	accounts->ledger.unattributed += batch->unattributed;
	vec_each (loss, &batch->losses) {
		accounts->ledger.decoded -= loss->bytes;
		accounts->ledger.unmeasured += loss->cause == LOSS_OVERFLOW ? loss->count : 0;
		add_loss(accounts, loss);
	}
	accounts->ledger.instructions += batch->instructions;
}

static size_t image_rank(const struct image *image)
{
	return image ? image_index(image) + 1 : 0;
}

static int compare_losses(const void *left, const void *right)
{
	const struct loss *a = left, *b = right;
	if (a->bytes != b->bytes)
		return COMPARE(b->bytes, a->bytes);
	if (a->cause != b->cause)
		return COMPARE(a->cause, b->cause);
	return COMPARE(image_rank(a->image), image_rank(b->image));
}

const struct ledger *accounts_ledger(struct accounts *accounts)
{
	accounts->sorted.count = 0;
	vec_each (loss, &accounts->losses)
		vec_push(&accounts->sorted, *loss);
	vec_sort(&accounts->sorted, compare_losses);
	accounts->ledger.losses = accounts->sorted.items;
	accounts->ledger.loss_count = accounts->sorted.count;
	return &accounts->ledger;
}
