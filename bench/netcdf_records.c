/* Writes every fifth record of out.h5 in one call of netCDF's. */
#include <netcdf.h>
#include <stdlib.h>

enum { RECORDS = 24, STEP = 5, ROWS = 228, COLUMNS = 5184, RANK = 3 };

static double values[RECORDS * ROWS * COLUMNS];

static void must(int status)
{
    if (status != NC_NOERR)
        abort();
}

int main(void)
{
    for (size_t i = 0; i < sizeof values / sizeof *values; i++)
        values[i] = (double)(i % COLUMNS);

    int file, axes[RANK], variable;
    must(nc_create("out.h5", NC_NETCDF4, &file));
    must(nc_def_dim(file, "record", NC_UNLIMITED, &axes[0]));
    must(nc_def_dim(file, "row", ROWS, &axes[1]));
    must(nc_def_dim(file, "column", COLUMNS, &axes[2]));
    must(nc_def_var(file, "values", NC_DOUBLE, RANK, axes, &variable));

    must(nc_put_vars_double(file, variable, (size_t[RANK]){0}, (size_t[]){RECORDS, ROWS, COLUMNS},
                            (ptrdiff_t[]){STEP, 1, 1}, values));
    must(nc_close(file));
    return 0;
}
