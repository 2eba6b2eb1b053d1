// HDF5 C++: visit 120 groups, read each one's particles whole and sum their pair energies.
// Usage: halo_energies make|run
#include <H5Cpp.h>

#include <cmath>
#include <iostream>
#include <random>
#include <string>
#include <vector>

constexpr int halos = 120;
static const H5::PredType &real = H5::PredType::NATIVE_DOUBLE;

static void make()
{
    const hsize_t shape[] = {1800, 3};
    std::mt19937 random(1);
    std::normal_distribution<double> normal;
    std::vector<double> xyz(shape[0] * shape[1]);
    H5::H5File file("halos.h5", H5F_ACC_TRUNC);
    for (int halo = 0; halo < halos; halo++) {
        for (double &value : xyz)
            value = normal(random);
        const double mass = 1 + 0.01 * halo;
        H5::Group group = file.createGroup("halo" + std::to_string(halo));
        group.createAttribute("mass", real, H5::DataSpace()).write(real, &mass);
        group.createDataSet("xyz", real, H5::DataSpace(2, shape)).write(xyz.data(), real);
    }
}

static double potential(const std::vector<double> &xyz)
{
    double sum = 0;
    for (size_t i = 0; i < xyz.size(); i += 3)
        for (size_t j = 0; j < i; j += 3) {
            const double dx = xyz[i] - xyz[j];
            const double dy = xyz[i + 1] - xyz[j + 1];
            const double dz = xyz[i + 2] - xyz[j + 2];
            sum -= 1 / std::sqrt(dx * dx + dy * dy + dz * dz + 1e-4);
        }
    return sum;
}

static void run()
{
    H5::H5File file("halos.h5", H5F_ACC_RDONLY);
    double energy = 0;
    for (int halo = 0; halo < halos; halo++) {
        const H5::Group group = file.openGroup("halo" + std::to_string(halo));
        double mass;
        group.openAttribute("mass").read(real, &mass);
        const H5::DataSet dataset = group.openDataSet("xyz");
        std::vector<double> xyz(dataset.getSpace().getSimpleExtentNpoints());
        dataset.read(xyz.data(), real);
        energy += mass * mass * potential(xyz);
    }
    std::cout << energy << '\n';
}

int main(int argc, char **argv)
try {
    const std::string step = argc == 2 ? argv[1] : "";
    if (step == "make") {
        make();
    } else if (step == "run") {
        run();
    } else {
        std::cerr << "usage: halo_energies make|run\n";
        return 2;
    }

} catch (const H5::Exception &error) {
    std::cerr << error.getDetailMsg() << '\n';
    return 1;
}
