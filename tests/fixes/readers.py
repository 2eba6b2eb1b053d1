"""What a file's usual readers get from it: values, masks, types and attributes.

How it is stored, as its chunks and compression, is left out, since that is what fixes change.
"""
import hashlib
import warnings

import h5py
import numpy


def described(values):
    values = numpy.ma.asanyarray(values)
    shown = values.compressed()
    content = repr(shown.tolist()).encode() if values.dtype.kind in "OU" else shown.tobytes()
    digest = hashlib.sha1(content + numpy.ma.getmaskarray(values).tobytes()).hexdigest()
    return "text" if values.dtype.kind in "OU" else str(values.dtype), values.shape, digest


def by_h5py(file):
    found = {}

    def visit(name, item):
        found[name] = {"attributes": {key: repr(value) for key, value in item.attrs.items()}}
        if isinstance(item, h5py.Dataset):
            is_text = h5py.check_string_dtype(item.dtype)
            found[name]["values"] = described((item.asstr() if is_text else item)[...])
            if not is_text:
                found[name] |= {"fill": repr(item.fillvalue), "checksum": item.fletcher32}

    file.visititems(visit)
    return found


def by_netcdf4(path):
    import netCDF4

    with netCDF4.Dataset(path) as file:
        return {
            name: (described(variable[...]),
                   {key: repr(value) for key, value in vars(variable).items()
                    if key != "_Encoding"})
            for name, variable in file.variables.items()
        }


def by_xarray(path):
    import xarray

    with xarray.open_dataset(path) as data:
        return {name: (described(variable.values), variable.dims, repr(variable.attrs))
                for name, variable in data.variables.items()}


def by_pytables(path):
    import tables

    with tables.open_file(path) as file:
        return {leaf._v_pathname: (described(leaf.read()), leaf.filters.fletcher32)
                for leaf in file.walk_nodes(classname="Leaf")}


def by_pandas(path):
    import pandas

    found = {}
    with pandas.HDFStore(path, "r") as store:
        for key in store:
            frame, storer = store[key], store.get_storer(key)
            searchable = list(storer.queryables()) if storer.is_table else None
            found[key] = (described(pandas.util.hash_pandas_object(frame).values),
                          repr(frame.dtypes), repr(frame.index), searchable)
    return found


def results(path):
    """By each library that reads such a file."""
    with h5py.File(path, "r") as file:
        if "_NCProperties" in file.attrs:
            libraries = by_netcdf4, by_xarray
        elif any("pandas_type" in item.attrs for item in file.values()):
            libraries = (by_pandas,)
        elif "PYTABLES_FORMAT_VERSION" in file.attrs:
            libraries = (by_pytables,)
        else:
            return {"by_h5py": by_h5py(file)}

    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        return {library.__name__: library(path) for library in libraries}


def assert_results(path, expected):
    found = results(path)
    assert found == expected, f"before: {expected}\nafter:  {found}"
