/* netCDF-C: a strided read of a chunked variable takes longer than reading all and thinning it.
 * https://github.com/Unidata/netcdf-c/issues/2721
 * Usage: volume_preview make|slow|fixed */
#include <netcdf.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { NZ = 600, NY = 260, NX = 260, CELLS = NZ * NY * NX, KEPT = CELLS / 8 };

static void check(int status)
{
    if (status != NC_NOERR) {
        fprintf(stderr, "%s\n", nc_strerror(status));
        exit(1);
    }
}

static float *allocate(size_t count)
{
    float *values = malloc(count * sizeof *values);
    check(values ? NC_NOERR : NC_ENOMEM);
    return values;
}

static void make(void)
{
    const size_t chunk[] = {20, 20, 20};
    int file, var, dims[3];
    float *all = allocate(CELLS);
    for (size_t i = 0; i < CELLS; i++)
        all[i] = (float)(i % 97);
    check(nc_create("volume.nc", NC_NETCDF4, &file));
    check(nc_def_dim(file, "z", NZ, &dims[0]));
    check(nc_def_dim(file, "y", NY, &dims[1]));
    check(nc_def_dim(file, "x", NX, &dims[2]));
    check(nc_def_var(file, "density", NC_FLOAT, 3, dims, &var));
    check(nc_def_var_chunking(file, var, NC_CHUNKED, chunk));
    check(nc_put_var_float(file, var, all));
    check(nc_close(file));
    free(all);
}

static void read_strided(int file, int var, float *kept)
{
    const size_t start[] = {0, 0, 0}, count[] = {NZ / 2, NY / 2, NX / 2};
    const ptrdiff_t stride[] = {2, 2, 2};
    check(nc_get_vars_float(file, var, start, count, stride, kept));
}

static void read_then_thin(int file, int var, float *kept)
{
    float *all = allocate(CELLS);
    check(nc_get_var_float(file, var, all));
    for (size_t z = 0; z < NZ; z += 2)
        for (size_t y = 0; y < NY; y += 2)
            for (size_t x = 0; x < NX; x += 2)
                *kept++ = all[(z * NY + y) * NX + x];
    free(all);
}

static void preview(void (*read_volume)(int, int, float *))
{
    int file, var;
    double sum = 0;
    float *kept = allocate(KEPT);
    check(nc_open("volume.nc", NC_NOWRITE, &file));
    check(nc_inq_varid(file, "density", &var));
    read_volume(file, var, kept);
    check(nc_close(file));
    for (size_t i = 0; i < KEPT; i++)
        sum += kept[i];
    printf("%.0f\n", sum);
    free(kept);
}

int main(int argc, char **argv)
{
    const char *step = argc == 2 ? argv[1] : "";
    if (strcmp(step, "make") == 0) {
        make();
    } else if (strcmp(step, "slow") == 0) {
        preview(read_strided);
    } else if (strcmp(step, "fixed") == 0) {
        preview(read_then_thin);
    } else {
        fprintf(stderr, "usage: volume_preview make|slow|fixed\n");
        return 2;
    }
    return 0;
}
