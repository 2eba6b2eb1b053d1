// HDF5 C++: asking a large group for each name by position takes quadratic time.
// https://github.com/BlueBrain/HighFive/issues/12
// Usage: neuron_catalog make|slow|fixed
#include <H5Cpp.h>

#include <iostream>
#include <string>
#include <vector>

using Names = std::vector<std::string>;

static void make()
{
    H5::H5File file("circuit.h5", H5F_ACC_TRUNC);
    H5::Group cells = file.createGroup("cells");
    for (int cell = 0; cell < 8000; cell++)
        cells.createGroup("cell" + std::to_string(cell));
}

static Names list_by_position(const H5::Group &group)
{
    Names names;
    const hsize_t count = group.getNumObjs();
    for (hsize_t position = 0; position < count; position++)
        names.push_back(group.getObjnameByIdx(position));
    return names;
}

static Names list_in_one_pass(const H5::Group &group)
{
    Names names;
    auto add = [](hid_t, const char *name, const H5L_info_t *, void *list) -> herr_t {
        static_cast<Names *>(list)->push_back(name);
        return 0;
    };
    if (H5Literate(group.getId(), H5_INDEX_NAME, H5_ITER_INC, nullptr, add, &names) < 0)
        throw H5::GroupIException("list_in_one_pass", "H5Literate failed");
    return names;
}

int main(int argc, char **argv)
try {
    const std::string step = argc == 2 ? argv[1] : "";
    if (step == "make") {
        make();
    } else if (step == "slow" || step == "fixed") {
        H5::H5File file("circuit.h5", H5F_ACC_RDONLY);
        const H5::Group cells = file.openGroup("cells");
        const Names names = step == "slow" ? list_by_position(cells) : list_in_one_pass(cells);
        std::cout << names.size() << ' ' << names.back() << '\n';
    } else {
        std::cerr << "usage: neuron_catalog make|slow|fixed\n";
        return 2;
    }

} catch (const H5::Exception &error) {
    std::cerr << error.getDetailMsg() << '\n';
    return 1;
}
