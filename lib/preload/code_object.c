#include "preload/code_object.h"

#include <link.h>

struct search {
    uintptr_t address;
    struct code_object *found;
};

/* For dl_iterate_phdr: stops at the segment that holds the address. */
static int search_segments(struct dl_phdr_info *loaded, size_t size, void *context)
{
    const struct search *search = context;
    (void)size;

    for (int i = 0; i < loaded->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &loaded->dlpi_phdr[i];
        struct code_object object = {
            .path = loaded->dlpi_name,
            .bias = loaded->dlpi_addr,
            .start = loaded->dlpi_addr + segment->p_vaddr,
            .end = loaded->dlpi_addr + segment->p_vaddr + segment->p_memsz,
        };

        if (segment->p_type == PT_LOAD && code_object_has(&object, search->address)) {
            *search->found = object;
            return 1;
        }
    }
    return 0;
}

bool code_object_find(uintptr_t address, struct code_object *object)
{
    return dl_iterate_phdr(search_segments, &(struct search){address, object}) != 0;
}
