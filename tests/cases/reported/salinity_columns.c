/* Find the saltiest depth of each water column in a patch of a salinity atlas.
   Report: https://github.com/Unidata/netcdf-c/issues/1757 */
#include <netcdf.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#define OK(call)                                                                                   \
    do {                                                                                           \
        int e = (call);                                                                            \
        if (e) {                                                                                   \
            puts(nc_strerror(e));                                                                  \
            exit(1);                                                                               \
        }                                                                                          \
    } while (0)

enum { DEPTHS = 80, LATS = 360, LONS = 720 };

static void make(void)
{
    int file, salt, dims[3];
    size_t cells = (size_t)DEPTHS * LATS * LONS, block[3] = {20, 180, 360};
    float *field = malloc(cells * sizeof *field);
    srand(12);
    for (size_t i = 0; i < cells; i++)
        field[i] = 34 + (float)(rand() % 200) / 100.0f;
    OK(nc_create("atlas.nc", NC_NETCDF4, &file));
    OK(nc_def_dim(file, "depth", DEPTHS, &dims[0]));
    OK(nc_def_dim(file, "lat", LATS, &dims[1]));
    OK(nc_def_dim(file, "lon", LONS, &dims[2]));
    OK(nc_def_var(file, "salinity", NC_FLOAT, 3, dims, &salt));
    OK(nc_def_var_chunking(file, salt, NC_CHUNKED, block));
    OK(nc_def_var_deflate(file, salt, 0, 1, 1));
    OK(nc_put_var_float(file, salt, field));
    OK(nc_close(file));
    free(field);
}

int main(int argc, char **argv)
{
    if (argc != 2)
        return 2;
    if (!strcmp(argv[1], "make")) {
        make();
        return 0;
    }
    int file, salt;
    long total = 0;
    OK(nc_open("atlas.nc", NC_NOWRITE, &file));
    OK(nc_inq_varid(file, "salinity", &salt));
    if (!strcmp(argv[1], "fixed"))
        OK(nc_set_var_chunk_cache(file, salt, 128 << 20, 1009, 0.75f));
    for (size_t lat = 100; lat < 110; lat++)
        for (size_t lon = 200; lon < 206; lon++) {
            size_t start[3] = {0, lat, lon}, count[3] = {DEPTHS, 1, 1};
            float column[DEPTHS];
            OK(nc_get_vara_float(file, salt, start, count, column)); /* the slow line */
            int saltiest = 0;
            for (int k = 1; k < DEPTHS; k++)
                if (column[k] > column[saltiest])
                    saltiest = k;
            total += saltiest;
        }
    OK(nc_close(file));
    printf("%ld\n", total);
}
