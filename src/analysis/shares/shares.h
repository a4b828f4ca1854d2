/* The processes that analyse one trace together, each its own share. Unless shares_join is called,
 * there is one. They work in turns: all post letters, and then all call shares_exchange. */
#pragma once

#include <math.h>
#include <string.h>

#include "analysis/memory.h"

extern struct shares {
    uint32_t own, count;
} shares;

enum {
    ROOT = 0, /* the share that writes the results */
    EVERY_SHARE = INT32_MAX
};

static inline bool is_root(void)
{
    return shares.own == ROOT;
}

/* launch.c: joins the others that a launcher has started, if any. A failure is logged. */
int shares_join(void);
void shares_leave(void);

struct transport;
void shares_connect(const struct transport *transport);

/* `to` is a share, this one included, or EVERY_SHARE. */
void shares_post(uint32_t to, const void *letter, size_t size);
#define POST(to, ...) shares_post(to, &(__VA_ARGS__), sizeof(__VA_ARGS__))

/* What each share knows before an exchange, and all know after it. */
struct progress_of_shares {
    double earliest; /* the least of them */
    int error;       /* that of the lowest share that has one */
    bool is_busy;    /* if any is, or has posted a letter */
};

/* Letters by sender, and then in the order of posting; those to EVERY_SHARE come after the others.
 * They last until the next exchange. */
struct mail {
    const char *next, *end;
};

/* `progress` may be NULL. */
struct mail shares_exchange(struct progress_of_shares *progress);

static inline size_t letter_size(size_t size)
{
    return (size + 7) / 8 * 8;
}

/* The next letter, which has this size; or NULL after the last. */
static inline const void *mail_take(struct mail *mail, size_t size)
{
    const char *letter = mail->next;

    if (letter == mail->end)
        return NULL;
    mail->next += letter_size(size);
    return letter;
}

/* Copies it, since letters are aligned only to 8 bytes. */
static inline bool mail_copy(struct mail *mail, void *letter, size_t size)
{
    const void *bytes = mail_take(mail, size);

    return bytes && memcpy(letter, bytes, size);
}

#define NEXT_LETTER(mail, type) ((const type *)must((void *)mail_take(mail, sizeof(type))))
#define TAKE(mail, letter) mail_copy(mail, letter, sizeof *(letter))

static inline void post_text(uint32_t to, const char *text)
{
    size_t size = strlen(text) + 1;

    POST(to, size);
    shares_post(to, text, size);
}

static inline const char *take_text(struct mail *mail)
{
    return must((void *)mail_take(mail, *NEXT_LETTER(mail, size_t)));
}

/* Each of these is an exchange, before which nothing has been posted. */
int shares_agree(int error);
void shares_sum(uint64_t *numbers, size_t count);

/* Gives the root all items of an array, by share, and leaves the others none. */
#define SHARES_COLLECT(array)                                                                      \
    do {                                                                                           \
        if (shares.count == 1)                                                                     \
            break;                                                                                 \
        EACH (item_, array)                                                                        \
            POST(ROOT, *item_);                                                                    \
        (array)->count = 0;                                                                        \
        for (struct mail mail_ = shares_exchange(NULL); mail_.next != mail_.end;)                  \
            mail_copy(&mail_, PUSH(array), sizeof *(array)->items);                                \
    } while (0)

/* Rounds one process's part of a sum, so that the parts add up alike in any order. */
static inline long double summable(double part)
{
    return rint(part * 256) / 256;
}
