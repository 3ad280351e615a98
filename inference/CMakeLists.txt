find_package(Eigen3 3.4 REQUIRED NO_MODULE)

mote_layer(inference mote_kernels PRIVATE Eigen3::Eigen)
