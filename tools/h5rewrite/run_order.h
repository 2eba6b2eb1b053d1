/* The order in which a run writes its copies. One that names another reads wrongly until that is
 * there, so it comes later; then a run that fails or is killed leaves only copies that work. */
#ifndef H5REWRITE_RUN_ORDER_H
#define H5REWRITE_RUN_ORDER_H

#include "file_pairs.h"

/* Numbers of pairs. A zeroed one is empty. */
struct pair_list {
    size_t *items;
    size_t count, capacity;
};

int pair_list_add(struct pair_list *list, size_t pair);

/* `needs` has for each pair those whose copies its own names. Gives all the pairs, in the current
 * arena, or NULL. */
const size_t *run_order_find(const struct file_pairs *pairs, const struct pair_list *needs);

/* After a failure, when so many of that order have been written. Of copies that name each other in
 * a circle, this removes those that still lack one. */
void run_order_withdraw(const struct file_pairs *pairs, const struct pair_list *needs,
                        const size_t *order, size_t written);

#endif
