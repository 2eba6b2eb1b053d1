#include "access/access.h"

/* Negative after a failure. */
static int feed(struct source *source, struct consumer *consumer)
{
    int result = source->rewind(source);

    while (result == 0) {
        const struct access *access;
        int found = source->next(source, &access);
        if (found <= 0)
            return found;

        result = consumer->take(consumer, access);
    }
    return result;
}

int access_run(struct source *source, struct consumer *consumer, struct traffic *traffic)
{
    if (!consumer)
        return -1;

    int fed = feed(source, consumer);
    if (consumer->finish(consumer, traffic))
        return -1;
    return fed < 0 ? -1 : 0;
}
