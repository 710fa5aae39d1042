/* What a recording knows of code, threads, mappings and loss. */
#include "api/handle.h"
#include "session/remedy.h"

static struct image *image_at(const struct etm_recording *recording, uint32_t index)
{
	const struct image_set *images = recording->session.images;
	return index < image_set_count(images) ? image_set_at(images, index) : NULL;
}

/* A copy that lasts as long as the recording, or NULL for NULL. Frees the text. */
static const char *keep(struct etm_recording *recording, const char *string, struct text *text)
{
	const char *kept = names_keep(&recording->strings, string);
	text_free(text);
	return kept;
}

int etm_locate(struct etm_recording *recording, uint32_t thread, uint64_t moment, uint64_t address,
	       struct etm_location *location)
{
	HANDLE_ENTER(recording, location);
	if (thread >= recording->threads.count)
		return ETM_NONE;
	/* Later moments stand for JIT code whose time is not known. */
	struct location at =
	    history_locate_code(recording->session.history, recording->threads.items[thread],
				address, moment - (moment == MOMENT_LAST));
	if (!at.image)
		return ETM_NONE;
	*location = handle_location(at);
	return ETM_OK;
}

int etm_find_symbol(struct etm_recording *recording, uint32_t binary, uint64_t offset,
		    struct etm_symbol *symbol)
{
	HANDLE_ENTER(recording, symbol);
	struct image *image = image_at(recording, binary);
	const struct symbol *found = image ? image_symbol(image, offset) : NULL;
	if (!found)
		return ETM_NONE;
	*symbol = (struct etm_symbol){image_symbol_name(image, found), found->offset, found->size};
	return ETM_OK;
}

int etm_find_line(struct etm_recording *recording, uint32_t binary, uint64_t offset,
		  struct etm_line *line)
{
	HANDLE_ENTER(recording, line);
	struct image *image = image_at(recording, binary);
	struct source_line found;
	if (!image || !image_source_line(image, offset, &found))
		return ETM_NONE;
	*line = (struct etm_line){found.path, found.number};
	return ETM_OK;
}

int etm_find_bytes(struct etm_recording *recording, uint32_t binary, uint64_t offset,
		   struct etm_bytes *bytes)
{
	HANDLE_ENTER(recording, bytes);
	struct image *image = image_at(recording, binary);
	struct bytes code = image ? image_code(image, offset) : (struct bytes){0};
	if (!code.size)
		return ETM_NONE;
	*bytes = (struct etm_bytes){code.data, code.size};
	return ETM_OK;
}

int etm_get_binary(struct etm_recording *recording, uint32_t index, struct etm_binary *binary)
{
	HANDLE_ENTER(recording, binary);
	struct image *image = image_at(recording, index);
	if (!image)
		return ETM_NONE;
	struct build_id id = image_build_id(image);
	struct text text = {0};
	*binary = (struct etm_binary){
	    .name = image_name(image),
	    .file = image_file(image),
	    .build_id = id.size ? names_keep(&recording->strings, build_id_text(&id).hex) : NULL,
	    .problem = keep(
		recording, remedy_explain_image(recording->session.recording, image, &text), &text),
	};
	return ETM_OK;
}

int etm_get_thread(struct etm_recording *recording, uint32_t index, struct etm_thread *thread)
{
	HANDLE_ENTER(recording, thread);
	if (index >= recording->threads.count)
		return ETM_NONE;
	const struct thread_state *state = recording->threads.items[index];
	*thread = (struct etm_thread){state->comm, state->since, state->pid, state->tid};
	return ETM_OK;
}

static void add_mappings(struct etm_recording *recording, const struct space_life *life,
			 const struct mapping *mappings, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		const struct mapping *mapping = &mappings[i];
		if (mapping->executable && mapping->since != mapping->until)
			vec_push(
			    &recording->mappings,
			    (struct etm_mapping){
				mapping->start, mapping->end, mapping->file_offset, mapping->since,
				mapping->since < MOMENT_UNPLACED ? MIN(mapping->until, life->until)
								 : mapping->until,
				handle_binary_index(mapping->image), life->pid});
	}
}

static void add_space(struct etm_recording *recording, const struct space *space)
{
	size_t count;
	struct mapping *inherited = space_inheritance(space, &count);
	add_mappings(recording, space_life(space), inherited, count);
	free(inherited);
	const struct mapping *own = space_mappings(space, &count);
	add_mappings(recording, space_life(space), own, count);
}

int etm_get_mapping(struct etm_recording *recording, uint32_t index, struct etm_mapping *mapping)
{
	HANDLE_ENTER(recording, mapping);
	const struct history *history = recording->session.history;
	if (!recording->mappings.count) {
		add_space(recording, history_kernel(history));
		for (size_t i = 0; i < history_space_count(history); i++)
			add_space(recording, history_space(history, i));
	}
	if (index >= recording->mappings.count)
		return ETM_NONE;
	*mapping = recording->mappings.items[index];
	return ETM_OK;
}

int etm_get_event(struct etm_recording *recording, uint32_t index, const char **name)
{
	HANDLE_ENTER(recording, name);
	if (index >= recording->session.recording->evsel_count)
		return ETM_NONE;
	*name = recording->session.recording->evsels[index].name;
	return ETM_OK;
}

static int refuse_unstarted(void)
{
	return handle_fail(ETM_ERROR_USAGE,
			   "there is no account of the trace until decoding has been started");
}

int etm_get_account(struct etm_recording *recording, struct etm_account *account)
{
	HANDLE_ENTER(recording, account);
	if (!recording->pass.records)
		return refuse_unstarted();
	const struct ledger *ledger = decoder_ledger(recording->session.decoder);
	*account = (struct etm_account){
	    .total_bytes = ledger->total,
	    .decoded_bytes = ledger->decoded,
	    .padding_bytes = ledger->padding,
	    .unsaved_bytes = ledger->unsaved,
	    .instructions = ledger->instructions,
	    .uncertain_instructions = ledger->unattributed,
	    .cut_short = recording->session.recording->cut_short,
	};
	for (size_t i = 0; i < ledger->loss_count; i++)
		account->lost_bytes += ledger->losses[i].bytes;
	return ETM_OK;
}

int etm_get_loss(struct etm_recording *recording, uint32_t index, struct etm_loss *loss)
{
	HANDLE_ENTER(recording, loss);
	if (!recording->pass.records)
		return refuse_unstarted();
	const struct session *session = &recording->session;
	const struct ledger *ledger = decoder_ledger(session->decoder);
	if (index >= ledger->loss_count)
		return ETM_NONE;
	const struct loss *own = &ledger->losses[index];
	struct text text = {0};
	remedy_explain_loss(session, own, &text);
	*loss = (struct etm_loss){
	    .name = remedy_loss_words(session, own->cause).name,
	    .message = keep(recording, text_terminated(&text), &text),
	    .bytes = own->bytes,
	    .count = own->count,
	    .address = own->address,
	    .binary = handle_binary_index(own->image),
	    .code = handle_loss_code(own->cause),
	};
	return ETM_OK;
}

static void list_notes(struct etm_recording *recording)
{
	size_t count;
	const char *const *notes = notes_list(recording->session.notes, &count);
	struct text text = {0};
	recording->notes.count = 0;
	for (size_t i = 0; i < count; i++)
		vec_push(&recording->notes,
			 keep(recording, remedy_explain_note(&recording->session, notes[i], &text),
			      &text));
}

int etm_get_note(struct etm_recording *recording, uint32_t index, const char **note)
{
	HANDLE_ENTER(recording, note);
	if (!index || !recording->notes.count)
		list_notes(recording);
	if (index >= recording->notes.count)
		return ETM_NONE;
	*note = recording->notes.items[index];
	return ETM_OK;
}
