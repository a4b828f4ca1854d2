#include "counters/input.h"

#include <pthread.h>

#include "base/descriptor.h"
#include "counters/failure.h"

/* A text that fills the buffer may have been cut. */
static bool parse_for(const struct accumulator *accumulator, const struct file_text *read,
                      uint64_t *reading)
{
    return read->length > 0 && read->length < (ssize_t)sizeof read->text - 1 &&
           parse_reading(&accumulator->counter, read->text, reading);
}

/* The program may have closed the descriptor and given its number to a file of its own. Such a
 * read is turned into EBADF. Asking whose it is costs a system call, so that is done only after a
 * text of another length, a text with no number, or a decrease. */
static bool has_read_failed(const struct input *input, struct file_text *read)
{
    bool lacks_number = false, is_suspect = read->length != input->length;
    uint64_t reading;

    for (const struct accumulator *each = input->accumulators; each && !lacks_number;
         each = each->next) {
        lacks_number = !parse_for(each, read, &reading);
        if (lacks_number || reading < each->previous)
            is_suspect = true;
    }
    if (is_suspect && !descriptor_is(read->fd, input->file->identity))
        read->length = -EBADF;
    return lacks_number || read->length < 0;
}

static void retry_if_failed(const struct input *input, struct file_text *read)
{
    if (read->length != -EINTR) {
        if (!has_read_failed(input, read))
            return;
        if (!event_file_reopen(input->file, read))
            return;
    }
    event_file_read(input->file, read);
}

int input_feed(struct input *input, struct file_text *read)
{
    uint64_t reading;
    int error = 0, counters = 0;

    retry_if_failed(input, read);
    if (read->generation % 2 || read->generation != input->file->generation)
        return 0; /* another thread is replacing the file */
    for (struct accumulator *each = input->accumulators; each; each = each->next) {
        counters++;
        if (parse_for(each, read, &reading)) {
            accumulator_accept(each, reading, read->generation);
        } else {
            accumulator_note_failure(each);
            error = read->length < 0 ? (int)read->length : FILE_NO_NUMBER;
        }
    }
    bool is_plain = !error && counters == 1 && read->length <= PLAIN_LENGTH_MAX &&
                    parse_plain(read->text, read->length, &reading);
    input->length = error ? 0 : read->length;
    input->plain_length = is_plain ? read->length : NO_LENGTH;
    return error;
}

void input_forget_failure(struct input *input)
{
    if (input->is_failing)
        input->file->failing_inputs--;
    input->is_failing = false;
}

/* Of all the inputs that share the file, only the first to fail logs it. */
static void note_failure(struct input *input, int error, const char *text)
{
    if (input->is_failing)
        return;
    if (input->file->failing_inputs++ == 0)
        failure_explain(NULL, input->file->term.path, failure_of(error, text));
    input->is_failing = true;
}

void input_accept_text(struct input *input, struct file_text *read)
{
    int cancel_state, saved_errno = errno;

    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    int error = input_feed(input, read);
    errno = saved_errno;
    if (error)
        note_failure(input, error, read->text);
    else
        input_forget_failure(input);
    pthread_setcancelstate(cancel_state, NULL);
}
