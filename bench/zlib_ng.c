/* Preloaded, this has zlib-ng work in zlib's place, as its compatible build would. conda-forge
 * has only the native one, whose stream differs in nothing that HDF5 or Python reads. */

#include <stddef.h>

int zng_compress2(void *to, size_t *room, const void *from, size_t bytes, int level);
int zng_inflateInit2(void *stream, int window_bits);
int zng_inflate(void *stream, int flush);
int zng_inflateEnd(void *stream);

/* NOLINTBEGIN(readability-identifier-naming): zlib's names */
int compress2(void *to, size_t *room, const void *from, size_t bytes, int level);
int inflateInit2_(void *stream, int window_bits);
int inflateInit_(void *stream);
int inflate(void *stream, int flush);
int inflateEnd(void *stream);

enum { MOST_WINDOW_BITS = 15 };

int compress2(void *to, size_t *room, const void *from, size_t bytes, int level)
{
    return zng_compress2(to, room, from, bytes, level);
}

int inflateInit2_(void *stream, int window_bits)
{
    return zng_inflateInit2(stream, window_bits);
}

int inflateInit_(void *stream)
{
    return zng_inflateInit2(stream, MOST_WINDOW_BITS);
}

int inflate(void *stream, int flush)
{
    return zng_inflate(stream, flush);
}

int inflateEnd(void *stream)
{
    return zng_inflateEnd(stream);
}

/* NOLINTEND(readability-identifier-naming) */
